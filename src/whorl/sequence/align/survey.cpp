#include "whorl/sequence/align/survey.hpp"

#include <fmt/format.h>

namespace whorl::align {
namespace {
constexpr std::size_t enough_pairs = 1000;

/// Nothing unless the mates are sure of their places, and near each other. 0 unless they face each
/// other.
std::optional<int> size_of(std::span<const Alignment> one, std::span<const Alignment> other) {
  constexpr std::int64_t farthest = 10'000;
  if (one.size() != 1 || other.size() != 1 || one[0].contig != other[0].contig ||
      std::min(one[0].mapping_quality, other[0].mapping_quality) < confident_quality)
    return std::nullopt;
  if (one[0].is_reverse) std::swap(one, other);
  const auto size = static_cast<std::int64_t>(other[0].in_contig.end - one[0].in_contig.begin);
  if (std::abs(size) > farthest) return std::nullopt;
  return size > 0 && one[0].is_reverse != other[0].is_reverse ? static_cast<int>(size) : 0;
}
}  // namespace

void Survey::add(Reads batch) {
  const Reads& reads = batches.emplace_back(std::move(batch));
  for (std::size_t read = 0; read < reads.size() && wants_more(); read += 2) {
    pairs_.emplace_back(&reads, read);
    bases_ += reads.letters(read).size() + reads.letters(read + 1).size();
  }
}

InsertSizes Survey::finish(Mapper& mapper, Observer& observer) const {
  std::vector<int> sizes;
  std::size_t askew = 0;
  std::vector figures = no_figures();
  const std::size_t step = pairs_.size() / (2 * enough_pairs) + 1;
  for (std::size_t first = 0; first < step && sizes.size() + askew < enough_pairs; ++first) {
    Reads sample;
    for (std::size_t pair = first; pair < pairs_.size(); pair += step) {
      const auto [reads, start] = pairs_[pair];
      for (const std::size_t read : {start, start + 1})
        sample.add(reads->name(read), reads->letters(read), reads->qualities(read));
    }
    const Alignments alignments = mapper.map(sample, figures).alignments;
    for (std::size_t read = 0; read < sample.size(); read += 2) {
      const std::optional size = size_of(alignments.of(read), alignments.of(read + 1));
      if (size && *size > 0) sizes.push_back(*size);
      askew += size == 0 ? 1 : 0;
    }
  }
  if (askew > 4 * sizes.size() + 10) {
    observer.warning(
        "few mates face each other, so unless an insert size is given each is placed by itself");
    return {.mean = 1, .deviation = 1, .shortest = 1, .longest = 1};
  }
  const InsertSizes learnt = learn_insert_sizes(sizes);
  if (learnt.pairs == 0 && !pairs_.empty())
    observer.note(
        fmt::format("too few pairs tell their insert size, so up to {} is proper", learnt.longest));
  return learnt;
}
}  // namespace whorl::align
