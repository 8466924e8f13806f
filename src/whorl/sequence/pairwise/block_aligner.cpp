#include "whorl/sequence/pairwise/block_aligner.hpp"

namespace whorl::pairwise {
namespace {
/// How many of the longest are better aligned one at a time, as the other lanes would stand idle.
std::size_t count_too_long(std::span<const LaneTarget> targets, std::size_t lanes) {
  // A lane of 32 bits gets a cell done in about 1.5 times what a narrow one takes.
  const double alone = 1.5 / static_cast<double>(strip_lanes());
  double rest = 0;
  for (const LaneTarget& target : targets) rest += static_cast<double>(target.letters.size());
  const double all = rest;
  double least_cost = all * alone;
  std::size_t best = targets.size();
  for (std::size_t count = 0; count < targets.size(); ++count) {
    const auto longest = static_cast<double>(targets[count].letters.size());
    const double cost = (all - rest) * alone + std::max(longest, rest / static_cast<double>(lanes));
    if (cost < least_cost) best = count;
    least_cost = std::min(least_cost, cost);
    rest -= longest;
  }
  return best;
}
}  // namespace

void BlockAligner::score_against(Letters one) {
  std::ranges::sort(others_, std::greater{},
                    [](const LaneTarget& other) { return other.letters.size(); });
  for (const LaneWidth width : {LaneWidth::one_byte, LaneWidth::two_bytes}) {
    if (one.size() > longest_lane_query) break;
    const std::span suited(std::ranges::find_if(others_,
                                                [&](const LaneTarget& other) {
                                                  return suits_lanes(
                                                      job_.scoring, width,
                                                      std::min(one.size(), other.letters.size()));
                                                }),
                           others_.end());
    const std::span tried = suited.subspan(count_too_long(suited, count_lanes(width)));
    if (tried.empty()) continue;
    score_in_lanes(job_.scoring, width, one, tried, scratch_);
    std::erase_if(others_, [](const LaneTarget& other) { return *other.score != overflowed; });
  }
  for (const LaneTarget& other : others_) *other.score = one_pair_.score(one, other.letters);
  others_.clear();
}

Outcomes BlockAligner::align(const PairBlock& block) {
  Outcomes outcomes;
  block.for_each([&](std::size_t query, std::size_t target) {
    if (job_.detail == Detail::score) return outcomes.scores.push_back(overflowed);
    outcomes.scores.push_back(one_pair_.align(job_.queries.of(query), job_.targets.of(target)));
    outcomes.extents.push_back(one_pair_.extent());
    if (job_.detail != Detail::cigar) return;
    one_pair_.append_cigar(outcomes.cigars);
    outcomes.cigars += ' ';
  });
  if (job_.detail != Detail::score) return outcomes;

  // Scores are symmetric, so the lanes take the side that has more.
  if (!block.is_triangle && block.queries.size() > block.targets.size()) {
    for (std::size_t column = 0; column < block.targets.size(); ++column) {
      for (std::size_t row = 0; row < block.queries.size(); ++row)
        others_.push_back({job_.queries.of(block.queries.begin + row),
                           &outcomes.scores[row * block.targets.size() + column]});
      score_against(job_.targets.of(block.targets.begin + column));
    }
    return outcomes;
  }
  int* score = outcomes.scores.data();
  block.for_each([&](std::size_t query, std::size_t target) {
    others_.push_back({job_.targets.of(target), score++});
    if (target + 1 == block.targets.end) score_against(job_.queries.of(query));
  });
  return outcomes;
}
}  // namespace whorl::pairwise
