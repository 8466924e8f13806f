#include "whorl/sequence/search/band.hpp"

namespace whorl::search {
namespace {
constexpr std::size_t max_steps = 1 << 14;
constexpr std::size_t max_cells = 1 << 22;
constexpr int max_cell = 32'000;
/// Above what a dropped cell can gain in a step.
constexpr int lowest_floor = 64;
constexpr std::size_t rounds_between_looks = 64;
}  // namespace

Extension Band::extend(Flanks& flanks, int drop) {
  constexpr std::size_t spare = 4 * lanes;
  subject_gaps_.resize(max_steps + spare);
  query_gaps_.resize(max_steps + 2 * spare);
  std::int16_t* const query_gaps = &query_gaps_[max_steps + spare];
  cells_.shorten(0);
  rounds_.clear();
  const int origin = lowest_floor + drop;
  int best = origin;
  int best_at_look = origin;
  std::size_t best_round = 0;
  std::size_t steps = 0;
  has_paused_ = false;
  for (Range live{0, 1}; live.begin < live.end && !has_paused_;) {
    const Round round = begin_round(live);
    if (steps == 0) cells_[round.row(1)] = static_cast<std::int16_t>(origin);
    const std::size_t down = steps + 1 - round.first;  // The subject's letters in the first cell.
    flanks.query.prepare(round.first + round.width);
    flanks.subject.prepare(down + round_steps);
    const int highest =
        fill_round({&rules_, &cells_[round.row(0)], round.width, &subject_gaps_[round.first],
                    query_gaps - down, flanks.query.letters() + round.first - 1,
                    flanks.subject.letters() + down - 1, best - drop});
    if (highest > best) best_round = rounds_.size() - 1;
    best = std::max(best, highest);
    steps += round_steps;
    live = live_after(round, {flanks.query.size(), flanks.subject.size()});
    has_paused_ = steps == max_steps || cells_.size() > max_cells || best > max_cell;
    if (rounds_.size() % rounds_between_looks == 0) {
      const int most =
          static_cast<int>(rounds_between_looks * round_steps / 2) * rules_.costs.match;
      has_paused_ = best - std::exchange(best_at_look, best) == most || has_paused_;
    }
  }
  std::fill_n(subject_gaps_.begin(), steps + spare, 0);
  std::fill_n(query_gaps - steps, steps + spare, 0);
  return {best == origin ? Point{} : find(best_round, best), best - origin};
}

Band::Round Band::begin_round(Range live) {
  const Round round{live.begin, round_up(live.size() + round_steps, lanes), cells_.size()};
  cells_.extend((round_steps + 2) * (round.width + lanes));
  std::fill(&cells_[round.start], &cells_[round.row(2)], 0);
  for (std::size_t row = 0; row < 2 && !rounds_.empty(); ++row) {
    const Round& last = rounds_.back();
    std::copy_n(&cells_[last.row(round_steps + row) + live.begin - last.first], live.size(),
                &cells_[round.row(row)]);
  }
  rounds_.push_back(round);
  return round;
}

// Past the end of a sequence all letters mismatch, so cells there never win.
Range Band::live_after(const Round& round, Point sizes) const {
  const std::size_t steps = rounds_.size() * round_steps;
  const std::int16_t* const before = &cells_[round.row(round_steps)];
  const std::int16_t* const last = &cells_[round.row(round_steps + 1)];
  const auto is_dropped = [&](std::size_t at) {
    return (before[at - round.first] | last[at - round.first]) == 0;
  };
  Range live{std::max(round.first + sizes.subject, steps - 1) - sizes.subject,
             std::min(round.first + round.width, sizes.query + 1)};
  while (live.begin < live.end && is_dropped(live.begin)) ++live.begin;
  while (live.begin < live.end && is_dropped(live.end - 1)) --live.end;
  return live;
}

Point Band::find(std::size_t round, int value) const {
  const Round& own = rounds_[round];
  Point first{SIZE_MAX, 0};
  for (std::size_t step = 1; step <= round_steps; ++step) {
    const std::span row(&cells_[own.row(step + 1)], own.width);
    const auto found = std::ranges::find(row, value);
    const std::size_t query = own.first + static_cast<std::size_t>(found - row.begin());
    if (found != row.end()) first = std::min(first, {query, round * round_steps + step - query});
  }
  return first;
}

int Band::cell(Point point) const {
  const std::size_t steps = point.query + point.subject;
  const std::size_t round = steps == 0 ? 0 : (steps - 1) / round_steps;
  const Round& own = rounds_[round];
  const std::size_t at = point.query - own.first;
  return at < own.width ? cells_[own.row(steps - round * round_steps + 1) + at] : 0;
}

std::size_t Band::longest_gap(Point end, std::size_t Point::* side) const {
  const int opened = cell(end) + rules_.costs.gap_open;
  std::size_t longest = 0;
  for (std::size_t length = 1; end.*side > 0; ++length) {
    --(end.*side);
    const int before = cell(end);
    if (before == 0) break;
    if (before - static_cast<int>(length) * rules_.costs.gap_extend == opened) longest = length;
  }
  return longest;
}

// Ties go as in BLAST+.
void Band::trace(const Flanks& flanks, Point end, Path& path) const {
  const std::uint8_t* const query = flanks.query.letters();
  const std::uint8_t* const subject = flanks.subject.letters();
  while (end.query > 0 && end.subject > 0) {
    Point at = end;
    for (int value = cell(at); at.query > 0 && at.subject > 0; at = at - 1) {
      value -= rules_.score(query[at.query - 1], subject[at.subject - 1]);
      if (value != cell(at - 1)) break;
    }
    if (at != end) path.push_back({at.query, at.subject, end.query - at.query});
    end = at;
    if (at.query == 0 || at.subject == 0) break;
    end.query -= longest_gap(at, &Point::query);
    if (end == at) end.subject -= longest_gap(at, &Point::subject);
    if (end == at) throw Error("an alignment could not be traced back");
  }
}
}  // namespace whorl::search
