#include "whorl/io/alignments/duplicate_finder.hpp"

#include "whorl/sequence/align/align.hpp"

namespace whorl::io {
namespace {
std::uint64_t origin_of(const BamRecord& record) {
  const bool is_reverse = record.has(BAM_FREVERSE);
  const std::uint32_t outer = record.operation(is_reverse ? record.head.operations - 1 : 0);
  const std::int64_t clipped = bam_cigar_op(outer) == BAM_CSOFT_CLIP ? bam_cigar_oplen(outer) : 0;
  return sort_key(record, is_reverse ? record.end() + clipped : record.head.position - clipped);
}
}  // namespace

std::uint64_t sort_key(const BamRecord& record, std::int64_t position) {
  return (std::uint64_t{static_cast<std::uint32_t>(record.head.contig)} << 33) +
         (static_cast<std::uint64_t>(position + align::max_read_bases) << 1) +
         (record.has(BAM_FREVERSE) ? 1 : 0);
}

void for_each_fragment(std::span<const std::byte> records,
                       const std::function<void(std::span<const BamRecord>)>& visit) {
  std::vector<BamRecord> fragment;
  for_each_record(records, [&](const BamRecord& record) {
    if (record.is_primary() && !record.has(BAM_FREAD2) && !fragment.empty()) {
      visit(fragment);
      fragment.clear();
    }
    fragment.push_back(record);
  });
  if (!fragment.empty()) visit(fragment);
}

void add_claims(std::span<const BamRecord> fragment, std::uint64_t number,
                std::vector<PlacedClaim>& claims) {
  const std::size_t first = claims.size();
  for (const BamRecord& record : fragment) {
    if (record.is_primary() && !record.has(BAM_FUNMAP))
      claims.push_back(
          {origin_of(record), {.fragment = number, .merit = align::merit_of(record.qualities())}});
  }
  if (claims.size() < first + 2) return;
  auto& [own_origin, own] = claims[first];
  auto& [other_origin, other] = claims[first + 1];
  own.merit = other.merit += own.merit;
  own.mate_place = other_origin;
  other.mate_place = own_origin;
}

DuplicateMarks DuplicateFinder::find(std::uint64_t fragments) {
  DuplicateMarks marks{Buffer<std::uint64_t>(fragments / 64 + 1, memory_)};
  List<align::Claim> claims(memory_);
  const auto settle = [&] {
    align::find_duplicates(claims, [&](std::uint64_t fragment) {
      marks.words[fragment / 64] |= std::uint64_t{1} << fragment % 64;
    });
    claims.shorten(0);
  };
  claims_.for_each(
      [&, last = std::uint64_t{0}](std::uint64_t origin, std::span<const std::byte> claim) mutable {
        if (origin != std::exchange(last, origin)) settle();
        claims.push_back(from_bytes<align::Claim>(claim));
      });
  settle();
  return marks;
}
}  // namespace whorl::io
