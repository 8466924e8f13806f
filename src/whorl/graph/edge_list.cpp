#include <fmt/format.h>

#include <cmath>

#include "whorl/graph/listed.hpp"

namespace whorl::graph {
using detail::Listed;

namespace {
// Arrays by code are as long as the highest small id, so that must be in proportion to the edges.
Id first_large_id_for(std::size_t edges) {
  const std::size_t generous = std::min<std::size_t>(4 * edges + (1 << 16), 1 << 25);
  return static_cast<Id>(std::min<std::size_t>(std::max(generous, edges / 4), Listed::tabled));
}

void encode(Listed& listed, Listed::Lane& lane, std::span<const Id> ids, Slot* codes) {
  std::uint64_t highest = 0;
  for (std::size_t index = 0; index < ids.size(); ++index) {
    highest = std::max(highest, static_cast<std::uint64_t>(ids[index]));
    codes[index] = static_cast<Slot>(ids[index]);
  }
  if (std::cmp_less(highest, listed.first_large_id)) {
    lane.small_codes = std::max(lane.small_codes, static_cast<Slot>(highest + 1));
    return;
  }
  lane.large_ids.clear();
  for (const Id id : ids) {
    if (id < 0) throw InputError(fmt::format("the id {} is negative", id));
    if (id >= listed.first_large_id) {
      lane.large_ids.push_back(id);
    } else {
      lane.small_codes = std::max(lane.small_codes, static_cast<Slot>(id + 1));
    }
  }
  listed.table.number(lane.large_ids);
  const Id* number = lane.large_ids.data();
  for (std::size_t index = 0; index < ids.size(); ++index) {
    if (ids[index] >= listed.first_large_id)
      codes[index] = Listed::tabled | static_cast<Slot>(*number++);
  }
}

double checked_weight(const Edge& edge, double weight) {
  // Minus zero would sort below other weights by its bits.
  if (weight >= 0) return std::abs(weight);
  throw InputError(fmt::format("the edge from {} to {} has the weight {}, which is {}", edge.source,
                               edge.target, weight, weight < 0 ? "negative" : "not a number"));
}
}  // namespace

Listed::Listed(const Context& context, bool is_weighted, std::size_t expected_edges)
    : first_large_id(first_large_id_for(expected_edges)),
      table(context),
      edges(context, is_weighted),
      lanes(context.threads().count()) {}

EdgeList::EdgeList(const Context& context, bool is_weighted, std::size_t expected_edges)
    : listed_(std::make_unique<Listed>(context, is_weighted, expected_edges)) {}
EdgeList::EdgeList(EdgeList&&) noexcept = default;
EdgeList& EdgeList::operator=(EdgeList&&) noexcept = default;
EdgeList::~EdgeList() = default;

bool EdgeList::is_weighted() const { return listed_->edges.is_weighted(); }

void EdgeList::add(std::span<const Edge> edges, std::span<const double> weights,
                   std::size_t thread) {
  if (weights.size() != (is_weighted() ? edges.size() : 0))
    throw UsageError("a weighted list takes a weight for each edge, and another takes none");
  constexpr std::size_t step = detail::Heap<Slot>::longest_run / 4;
  Listed::Lane& lane = listed_->lanes.at(thread);
  for (std::size_t first = 0; first < edges.size(); first += step) {
    const std::size_t count = std::min(step, edges.size() - first);
    const auto room = listed_->edges.extend(count, thread);
    encode(*listed_, lane, {reinterpret_cast<const Id*>(&edges[first]), 2 * count},
           reinterpret_cast<Slot*>(room.entries.data()));
    for (std::size_t index = 0; index < count && room.weights != nullptr; ++index)
      room.weights[index] = checked_weight(edges[first + index], weights[first + index]);
  }
}

void EdgeList::add_vertices(std::span<const Id> ids, std::size_t thread) {
  if (ids.empty()) return;
  Listed::Lane& lane = listed_->lanes.at(thread);
  lane.vertices.resize(lane.vertices.size() + ids.size());
  encode(*listed_, lane, ids, &lane.vertices[lane.vertices.size() - ids.size()]);
}
}  // namespace whorl::graph
