#include "whorl/sql/execute/frames.hpp"

namespace whorl::sql {
namespace {
constexpr std::size_t leaf_rows = 8;
}  // namespace

// State i has the children 2i and 2i + 1, and those after the leaves are for the frames.
FrameTotals::FrameTotals(const AggregateCall& call, Batch arguments, const Memory& memory)
    : arguments_(std::move(arguments)),
      states_(call.start()),
      leaves_(arguments_.rows / leaf_rows) {
  states_->resize(2 * leaves_);
  memory.for_runs(leaves_ * leaf_rows, [&](Range run) {
    Picks groups(run.size());
    for (std::size_t at = 0; at < run.size(); ++at)
      groups[at] = leaves_ + (run.begin + at) / leaf_rows;
    states_->add(groups, arguments_.slice(run.begin, run.size()).columns);
  });
  for (auto parent = static_cast<std::uint32_t>(leaves_); parent-- > 1;)
    states_->combine(std::array{parent, parent}, std::array{2 * parent, 2 * parent + 1});
}

Vector FrameTotals::over(std::span<const Range> frames) {
  std::vector<Range> fronts;
  std::vector<Range> middles;
  std::vector<Range> backs;
  Picks places(frames.size());
  for (std::size_t at = 0; at < frames.size(); ++at) {
    const auto [begin, end] = frames[at];
    if (at == 0 || frames[at] != frames[at - 1]) {
      const std::size_t inner = std::min(round_up(begin, leaf_rows), end);
      const std::size_t outer = std::max(end / leaf_rows * leaf_rows, inner);
      fronts.push_back({begin, inner});
      middles.push_back({inner / leaf_rows, outer / leaf_rows});
      backs.push_back({outer, end});
    }
    places[at] = fronts.size() - 1;
  }
  const Range results{2 * leaves_, 2 * leaves_ + fronts.size()};
  states_->resize(results.begin);
  states_->resize(results.end);
  add_rows(fronts);
  add_leaves(middles);
  add_rows(backs);
  return states_->values(results).take(places);
}

void FrameTotals::add_rows(std::span<const Range> runs) {
  Picks groups;
  Picks rows;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    for (std::size_t row = runs[at].begin; row < runs[at].end; ++row) {
      groups.push_back(2 * leaves_ + at);
      rows.push_back(row);
    }
  }
  states_->add(groups, arguments_.take(rows).columns);
}

void FrameTotals::add_leaves(std::span<const Range> runs) {
  Picks into;
  Picks from;
  Picks later;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    later.clear();
    for (std::size_t low = leaves_ + runs[at].begin, high = leaves_ + runs[at].end; low < high;
         low /= 2, high /= 2) {
      if (low % 2 == 1) from.push_back(low++);
      if (high % 2 == 1) later.push_back(--high);
    }
    from.insert(from.end(), later.rbegin(), later.rend());
    into.resize(from.size(), 2 * leaves_ + at);
  }
  states_->combine(into, from);
}
}  // namespace whorl::sql
