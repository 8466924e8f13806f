#include "whorl/io/alignments/second_pass.hpp"

#include "whorl/sequence/align/duplicates.hpp"

namespace whorl::io {
namespace {
using align::Claim;
constexpr std::size_t mebibyte = std::size_t{1} << 20;

std::size_t room_in(const Memory& memory) {
  return std::clamp(memory.free_bytes() / 3, 4 * mebibyte, 2048 * mebibyte);
}

/// The order of samtools sort. A read without a place comes last.
std::uint64_t key_of(const BamRecord& record, std::int64_t position) {
  return (std::uint64_t{static_cast<std::uint32_t>(record.head.contig)} << 33) +
         (static_cast<std::uint64_t>(position + align::max_read_bases) << 1) +
         (record.has(BAM_FREVERSE) ? 1 : 0);
}

/// Of the first base that the sequencer read, had it aligned.
std::uint64_t origin_of(const BamRecord& record) {
  const bool is_reverse = record.has(BAM_FREVERSE);
  const std::uint32_t outer = record.operation(is_reverse ? record.head.operations - 1 : 0);
  const std::int64_t clipped = bam_cigar_op(outer) == BAM_CSOFT_CLIP ? bam_cigar_oplen(outer) : 0;
  return key_of(record, is_reverse ? record.end() + clipped : record.head.position - clipped);
}

template <class T>
std::span<const std::byte> bytes_of(const T& value) {
  return std::as_bytes(std::span(&value, 1));
}

struct Stopped : std::exception {};
}  // namespace

SecondPass::SecondPass(Context& context, const AlignmentLayout& layout)
    : context_(context),
      layout_(layout),
      records_(context.threads(), room_in(context.memory())),
      claims_(context.threads(), room_in(context.memory()) / 4) {}

void SecondPass::add(std::span<const std::byte> records) {
  std::vector<BamRecord> mapped_mates;
  for_each_record(records, [&](const BamRecord& record) {
    if (record.is_primary() && !record.has(BAM_FREAD2)) {
      claim(mapped_mates);
      mapped_mates.clear();
      ++fragments_;
    }
    if (layout_.marks_duplicates && record.is_primary() && !record.has(BAM_FUNMAP))
      mapped_mates.push_back(record);
    records_.add(layout_.is_sorted ? key_of(record, record.head.position) : 0, record.bytes,
                 bytes_of(fragments_));
    ++count_;
  });
  claim(mapped_mates);
}

void SecondPass::claim(std::span<const BamRecord> mapped_mates) {
  Claim claim{.fragment = fragments_};
  for (const BamRecord& mate : mapped_mates) claim.merit += align::merit_of(mate.qualities());
  for (std::size_t mate = 0; mate < mapped_mates.size(); ++mate) {
    if (mapped_mates.size() == 2) claim.mate_place = origin_of(mapped_mates[1 - mate]);
    claims_.add(origin_of(mapped_mates[mate]), bytes_of(claim));
  }
}

Buffer<std::uint64_t> SecondPass::find_duplicates() {
  Buffer<std::uint64_t> marks(fragments_ / 64 + 1, context_.memory());
  List<Claim> claims(context_.memory());
  const auto settle = [&] {
    align::find_duplicates(claims, [&](std::uint64_t fragment) {
      marks[fragment / 64] |= std::uint64_t{1} << fragment % 64;
    });
    claims.shorten(0);
  };
  claims_.for_each(
      [&, last = std::uint64_t{0}](std::uint64_t origin, std::span<const std::byte> claim) mutable {
        if (origin != std::exchange(last, origin)) settle();
        claims.push_back(from_bytes<Claim>(claim));
      });
  settle();
  return marks;
}

std::uint64_t SecondPass::write(RecordFile& file) try {
  const Buffer<std::uint64_t> marks = find_duplicates();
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
    if ((marks[fragment / 64] >> fragment % 64 & 1) != 0 && !record.has(BAM_FUNMAP)) {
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
