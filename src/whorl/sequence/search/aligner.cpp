#include "whorl/sequence/search/aligner.hpp"

namespace whorl::search {
namespace {
/// After a pause the band starts again so far back, since the last columns may yet change.
constexpr std::size_t overlap = 64;

Block placed(const Block& outward, Point anchor, bool is_left) {
  if (!is_left)
    return {anchor.query + outward.query, anchor.subject + outward.subject, outward.length};
  return {anchor.query - end_of(outward).query, anchor.subject - end_of(outward).subject,
          outward.length};
}
}  // namespace

int Aligner::extend(Point anchor, const Box& records, int drop, int doubted) {
  anchor_ = anchor;
  left_.flanks.open(strands_, anchor, records.begin);
  right_.flanks.open(strands_, anchor, records.end);
  if (doubted > 0 && !rules_.costs.has_linear_gaps() &&
      !may_reach(rules_.costs, left_.flanks, right_.flanks, drop, doubted))
    return 0;
  const int score =
      extend_side(left_, records.begin, drop) + extend_side(right_, records.end, drop);
  return rules_.costs.has_linear_gaps() ? score / 2 : score;
}

int Aligner::extend_side(Side& side, Point limit, int drop) {
  const bool is_left = &side == &left_;
  const auto position = [&] {
    return begin_of(placed({side.start.query, side.start.subject}, anchor_, is_left));
  };
  side.settled.clear();
  side.start = {};
  for (int settled_score = 0;; side.flanks.open(strands_, position(), limit)) {
    const Extension extension = rules_.costs.has_linear_gaps()
                                    ? side.greedy.extend(side.flanks, drop)
                                    : side.band.extend(side.flanks, drop);
    side.end = extension.end;
    if (!side.band.has_paused() || room_between({}, side.end) <= 2 * overlap)
      return settled_score + extension.score;

    const Point end{side.start.query + side.end.query, side.start.subject + side.end.subject};
    const Point start = side.start;
    settle(side);
    cut_after(side.settled, end - overlap);
    side.start = side.settled.empty() ? start : end_of(side.settled.back());
    settled_score +=
        side.band.score_at({side.start.query - start.query, side.start.subject - start.subject});
    // Matches at the start are part of a best alignment.
    const std::size_t run =
        is_left ? strands_.plain_matches_before(position(), room_between(limit, position()))
                : strands_.plain_matches(position(), room_between(position(), limit));
    if (run <= overlap) continue;
    side.settled.push_back({side.start.query, side.start.subject, run - overlap});
    side.start = end_of(side.settled.back());
    settled_score += static_cast<int>(run - overlap) * rules_.costs.match;
  }
}

void Aligner::settle(Side& side) const {
  const std::size_t before = side.settled.size();
  if (rules_.costs.has_linear_gaps()) {
    side.greedy.trace(side.settled);
  } else {
    side.band.trace(side.flanks, side.end, side.settled);
  }
  const std::span fresh = std::span(side.settled).subspan(before);
  std::ranges::reverse(fresh);
  for (Block& block : fresh) block = placed(block, side.start, false);
}

void Aligner::trace(Path& path) {
  settle(left_);
  settle(right_);
  path.clear();
  for (const Block& block : left_.settled) path.push_back(placed(block, anchor_, true));
  std::ranges::reverse(path);
  for (const Block& block : right_.settled) path.push_back(placed(block, anchor_, false));
  tidy(path);
}
}  // namespace whorl::search
