#include "whorl/io/alignments/second_pass.hpp"

namespace whorl::io {
namespace {
constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::size_t room_in(std::size_t free_bytes) {
  return std::clamp(free_bytes / 3, 4 * mebibyte, 2048 * mebibyte);
}

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

struct Stopped : std::exception {};
}  // namespace

SecondPass::SecondPass(Context& context, const AlignmentLayout& layout, std::size_t free_bytes)
    : context_(context),
      layout_(layout),
      records_(context.threads(), room_in(free_bytes)),
      finder_(context, room_in(free_bytes) / 4) {}

void SecondPass::add(std::span<const std::byte> records) {
  std::vector<PlacedClaim> claims;
  for_each_fragment(records, [&](std::span<const BamRecord> fragment) {
    if (layout_.marks_duplicates) add_claims(fragment, fragments_, claims);
    for (const BamRecord& record : fragment)
      records_.add(layout_.is_sorted ? sort_key(record, record.head.position) : 0, record.bytes,
                   bytes_of(fragments_));
    count_ += fragment.size();
    ++fragments_;
  });
  for (const PlacedClaim& claim : claims) finder_.add(claim);
}

std::uint64_t SecondPass::write(RecordFile& file) try {
  const DuplicateMarks marks = finder_.find(fragments_);
  std::uint64_t duplicates = 0;
  std::uint64_t done = 0;
  std::vector<Bytes> pieces(1);
  const auto flush = [&] {
    std::vector<Bytes> encoded(pieces.size());
    context_.threads().for_each(pieces.size(), [&](std::size_t piece, std::size_t /*thread*/) {
      encoded[piece] = file.encode(pieces[piece]);
    });
    for (std::size_t piece = 0; piece < pieces.size(); ++piece)
      file.write(encoded[piece], pieces[piece]);
    pieces.clear();
    context_.report({"writing", "records", static_cast<double>(done), static_cast<double>(count_)});
    if (context_.is_asked_to_stop()) throw Stopped();
  };
  records_.for_each([&](std::uint64_t /*key*/, std::span<const std::byte> entry) {
    if (pieces.back().size() > mebibyte / 2 - 4096) {
      if (pieces.size() == 4 * context_.threads().count()) flush();
      pieces.emplace_back().reserve(mebibyte / 2);
    }
    BamRecord record(entry);
    const auto fragment = from_bytes<std::uint64_t>(entry.subspan(record.bytes.size()));
    if (marks.has(fragment) && !record.has(BAM_FUNMAP)) {
      record.head.flag |= BAM_FDUP;
      duplicates += record.is_primary() ? 1 : 0;
    }
    for (const auto part : {bytes_of(record.head), record.bytes.subspan(sizeof record.head)})
      pieces.back().insert(pieces.back().end(), part.begin(), part.end());
    ++done;
  });
  flush();
  return duplicates;
} catch (const Stopped&) {
  return 0;
}
}  // namespace whorl::io
