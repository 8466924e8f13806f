#include "whorl/learn/kmeans/assignment.hpp"

#include <array>

#include "whorl/learn/kmeans/distance.hpp"
#include "whorl/learn/kmeans/lloyd.hpp"

namespace whorl::kmeans {
std::vector<Move> moves_between(std::span<const std::int32_t> before,
                                std::span<const std::int32_t> after, std::size_t first_point) {
  // Without branches, as nothing predicts which points move.
  constexpr std::size_t run_length = 256;
  std::array<std::uint8_t, run_length> moved{};
  std::vector<Move> moves;
  for (std::size_t first = 0; first < before.size(); first += run_length) {
    const std::size_t length = std::min(run_length, before.size() - first);
    std::size_t count = 0;
    for (std::size_t place = 0; place < length; ++place) {
      moved[count] = static_cast<std::uint8_t>(place);
      count += before[first + place] != after[first + place] ? 1 : 0;
    }
    for (const std::size_t place : std::span(moved).first(count)) {
      moves.push_back({first_point + first + place, before[first + place], after[first + place]});
    }
  }
  return moves;
}

void Assignment::prepare(const Model& model) {
  if (!std::exchange(has_labels_, true)) {
    nearest_.labels = {points_.size(), no_cluster, problem_.memory()};
    const auto& first_centers = model.has_moved() ? model.previous : model.centers;
    search_.set_centers(first_centers.view(), /*will_move=*/true);
    if (!model.has_moved()) return;
    assign_all();
  }
  search_.move_centers(model.centers.view(), model.drifts);
}

void Assignment::map(const Model& /*model*/, const Block& block, SumTable& changes) {
  const auto labels = labels_of(block);
  const std::vector before(labels.begin(), labels.end());
  search_.assign(block, labels);
  add_moves(problem_.format, points_, moves_between(before, labels, block.items.begin), changes);
}

void Assignment::assign_all() {
  Context& context = problem_.context;
  context.for_ranges_or_stop(blocks().size(), 1, [&](Range one) {
    context.report(labelling.plus(one.begin, blocks().size()));
    search_.assign(blocks()[one.begin], labels_of(blocks()[one.begin]));
  });
}

Nearest& Assignment::measure(const Model& model) {
  if (nearest_.squares.empty())
    nearest_.squares = Buffer<double>(points_.size(), problem_.memory());
  for_blocks(problem_.context, blocks(), [&](const Block& block) {
    squared_distances(points_, block.items, model.centers.view(), labels_of(block),
                      std::span(nearest_.squares).subspan(block.items.begin));
  });
  return nearest_;
}

std::span<std::int32_t> Assignment::labels_of(const Block& block) {
  return std::span(nearest_.labels).subspan(block.items.begin, block.items.size());
}
}  // namespace whorl::kmeans
