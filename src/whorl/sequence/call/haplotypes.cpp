#include "whorl/sequence/call/haplotypes.hpp"

#include <cmath>
#include <numeric>

namespace whorl::call {
namespace {
/// On each side of a locus.
constexpr std::int64_t compared_bases = 100;
constexpr std::int64_t spelt_bases = compared_bases + std::int64_t{2} * max_indel_bases;
/// A clipped end may well be an adapter, so it costs no more than a mismatch.
constexpr int clip_cost = 35;
}  // namespace

HaplotypeFitter::HaplotypeFitter(const Pile& pile, const Locus& locus)
    : pile_(pile), locus_(locus), origin_(locus.begin - spelt_bases) {
  for (const Locus::Haplotype& gaps : locus.haplotypes) {
    std::vector<std::uint8_t>& letters = haplotypes_.emplace_back();
    int& shift = shifts_.emplace_back();
    std::int64_t position = origin_;
    const auto copy_up_to = [&](std::int64_t end) {
      while (position < end) letters.push_back(static_cast<std::uint8_t>(pile.letter(position++)));
    };
    for (const Gap& gap : gaps) {
      copy_up_to(gap.position);
      letters.insert(letters.end(), gap.inserted.begin(), gap.inserted.end());
      position += gap.deleted;
      shift += gap.shift();
      if (slipperiest_ == nullptr || gap.error_cost() < slipperiest_->error_cost())
        slipperiest_ = &gap;
    }
    copy_up_to(locus.end + spelt_bases);
  }
}

HaplotypeFitter::Segment HaplotypeFitter::segment_of(const PackedRead& read) const {
  Segment segment{0, read.length, {0, read.length}, 0, 0};
  bool has_begun = false;
  bool has_ended = false;
  read.for_operations([&](Operation operation, std::int64_t position, int offset) {
    const int after = offset + (operation.takes_read() ? operation.length : 0);
    if (has_ended) return;
    if (operation.kind == Operation::clip) {
      (has_begun ? segment.aligned.end : segment.aligned.begin) = has_begun ? offset : after;
    } else if (operation.kind == Operation::pairs) {
      segment.right_diagonal = position - offset;
      if (!std::exchange(has_begun, true)) segment.left_diagonal = segment.right_diagonal;
    } else if (position + (operation.takes_read() ? 0 : operation.length) <
               locus_.begin - (operation.kind == Operation::skip ? -1 : near_bases)) {
      segment.begin = after;
      has_begun = false;
    } else if (position > locus_.end + near_bases || operation.kind == Operation::skip) {
      segment.end = offset;
      has_ended = true;
    }
  });
  const auto within = [&](std::int64_t offset) {
    return static_cast<int>(std::clamp<std::int64_t>(offset, segment.begin, segment.end));
  };
  segment.begin = within(locus_.begin - compared_bases - segment.left_diagonal);
  segment.end =
      has_begun ? within(locus_.end + compared_bases - segment.right_diagonal) : segment.begin;
  segment.aligned = {static_cast<std::size_t>(within(static_cast<int>(segment.aligned.begin))),
                     static_cast<std::size_t>(within(static_cast<int>(segment.aligned.end)))};
  return segment;
}

void HaplotypeFitter::lay(const Segment& segment, std::size_t haplotype, std::int64_t diagonal,
                          std::vector<int>& sums) const {
  const std::span letters = haplotypes_[haplotype];
  sums.assign(segment.end - segment.begin + 1, 0);
  const auto cost = [&](int offset) -> int& { return sums[offset - segment.begin + 1]; };
  for (int offset = segment.begin; offset < segment.end; ++offset) {
    const auto at = static_cast<std::size_t>(offset + diagonal - origin_);
    cost(offset) = at < letters.size() && letters[at] == letters_[offset] ? 0 : weights_[offset];
  }
  int left = clip_cost;
  for (auto offset = static_cast<int>(segment.aligned.begin); offset-- > segment.begin;)
    left -= cost(offset) = std::min(cost(offset), left);
  left = clip_cost;
  for (auto offset = static_cast<int>(segment.aligned.end); offset < segment.end; ++offset)
    left -= cost(offset) = std::min(cost(offset), left);
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
}

int HaplotypeFitter::gap_cost(std::int64_t bases) const {
  const std::int64_t further_units = (std::abs(bases) - 1) / slipperiest_->unit;
  return bases == 0 ? 45
                    : static_cast<int>(std::lround(slipperiest_->error_cost()) +
                                       std::min<std::int64_t>(3 * further_units, 15));
}

int HaplotypeFitter::cost_of(const Segment& segment, std::size_t haplotype) {
  lay(segment, haplotype, segment.left_diagonal, from_left_);
  const std::int64_t jump = segment.right_diagonal + shifts_[haplotype] - segment.left_diagonal;
  if (jump == 0) return from_left_.back();
  lay(segment, haplotype, segment.left_diagonal + jump, from_right_);
  int least = std::min(from_left_.back(), from_right_.back());
  const auto skipped = static_cast<std::size_t>(std::max<std::int64_t>(-jump, 0));
  const int with_gap = from_right_.back() + gap_cost(jump);
  for (std::size_t split = 0; split + skipped < from_left_.size(); ++split) {
    // Bases that slip in are those of the repeat, so they can't hide a SNP.
    const std::size_t after = split + skipped;
    const int between =
        std::min(from_left_[after] - from_left_[split], from_right_[after] - from_right_[split]);
    least = std::min(least, from_left_[split] + between + with_gap - from_right_[after]);
  }
  return least;
}

Fit HaplotypeFitter::fit(PackedRead& read) {
  const Segment segment = segment_of(read);
  read.unpack(pile_.genome(), letters_);
  weights_.resize(read.length);
  const Covariates covariates(read);
  const Recalibration& recalibration = pile_.recalibration(read);
  for (int offset = segment.begin; offset < segment.end; ++offset) {
    const unsigned letter = letters_[offset];
    const int quality = pile_.counts(read, offset, letter)
                            ? recalibration.quality(read, covariates, offset, letter)
                            : 0;
    weights_[offset] = quality > 2 ? quality + 4 : 0;
  }
  int as_aligned = 0;
  read.for_mismatches([&](std::int64_t /*position*/, int offset, unsigned /*letter*/) {
    as_aligned += segment.aligned.contains(offset) ? weights_[offset] : 0;
  });

  Fit fit{&read,
          {},
          0,
          static_cast<std::uint16_t>(segment.begin),
          static_cast<std::uint16_t>(segment.end)};
  std::array<int, max_haplotypes> costs{};
  std::size_t best = 0;
  for (std::size_t haplotype = 0; haplotype < haplotypes_.size(); ++haplotype) {
    costs[haplotype] = cost_of(segment, haplotype);
    if (costs[haplotype] < costs[best]) best = haplotype;
    if (costs[haplotype] < as_aligned) fit.explained_by |= 1 << haplotype;
  }
  for (std::size_t haplotype = 0; haplotype < haplotypes_.size(); ++haplotype)
    fit.costs[haplotype] =
        static_cast<std::uint8_t>(std::min({costs[haplotype] - costs[best], Pile::trust_in(read),
                                            gap_cost(shifts_[haplotype] - shifts_[best])}));
  return fit;
}
}  // namespace whorl::call
