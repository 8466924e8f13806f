#include "whorl/sequence/pairwise/block_aligner.hpp"

#include <deque>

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

void sort_longest_first(std::vector<LaneTarget>& targets) {
  std::ranges::sort(targets, std::greater{},
                    [](const LaneTarget& one) { return one.letters.size(); });
}
}  // namespace

// A long target would keep one lane busy while the others idle, so it is cut into pieces that
// overlap. No cell of a piece is above its true value. If a column has the same sum as in the piece
// before, it is therefore true, and so is all that follows.
void BlockAligner::score_in_bytes(Letters one) {
  std::size_t letters = 0;
  for (const LaneTarget& other : others_) letters += other.letters.size();
  const std::size_t longest =
      std::max(letters / count_lanes(LaneWidth::one_byte) * 3 / 4, 4 * Seams::overlap);
  struct Piece {
    int* whole_score;
    int score = 0;
    Seams seams;
  };
  std::deque<Piece> pieces;
  std::vector<LaneTarget> targets;
  for (const LaneTarget& other : others_) {
    Letters rest = other.letters;
    if (rest.size() <= longest) {
      targets.push_back(other);
      continue;
    }
    const std::size_t step = round_up(rest.size() / divide_up(rest.size(), longest), 4);
    for (bool is_first = false; !is_first; rest = rest.first(rest.size() - (is_first ? 0 : step))) {
      is_first = rest.size() <= step + Seams::overlap;
      Piece& piece = pieces.emplace_back(Piece{other.score});
      targets.push_back(
          {is_first ? rest : rest.last(step + Seams::overlap), &piece.score, &piece.seams});
    }
  }
  sort_longest_first(targets);
  if (count_too_long(targets, count_lanes(LaneWidth::one_byte)) == targets.size()) return;
  score_in_lanes(job_.scoring, LaneWidth::one_byte, one, targets, scratch_);
  for (const Piece& piece : pieces) *piece.whole_score = 0;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    const auto& [whole_score, score, seams] = pieces[at];
    const bool is_true = at + 1 == pieces.size() || pieces[at + 1].whole_score != whole_score ||
                         pieces[at + 1].seams.at_end == seams.after_overlap;
    *whole_score = is_true ? std::max(*whole_score, score) : overflowed;
  }
}

void BlockAligner::score_against(Letters one) {
  const auto drop_scored = [&] {
    std::erase_if(others_, [](const LaneTarget& other) { return *other.score != overflowed; });
  };
  if (one.size() <= longest_lane_query) {
    if (suits_lanes(job_.scoring, LaneWidth::one_byte, one.size())) score_in_bytes(one);
    drop_scored();
    sort_longest_first(others_);
    const auto suits = [&](const LaneTarget& other) {
      return suits_lanes(job_.scoring, LaneWidth::two_bytes,
                         std::min(one.size(), other.letters.size()));
    };
    const std::span suited(std::ranges::find_if(others_, suits), others_.end());
    const std::span tried =
        suited.subspan(count_too_long(suited, count_lanes(LaneWidth::two_bytes)));
    if (!tried.empty()) score_in_lanes(job_.scoring, LaneWidth::two_bytes, one, tried, scratch_);
    drop_scored();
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
