#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "whorl/core/error.hpp"
#include "whorl/sql/plan/estimates.hpp"

namespace whorl::sql {
namespace {
/// A bit for each leaf.
using Set = std::uint64_t;
constexpr std::size_t most_leaves = 64;
constexpr std::size_t most_for_all_orders = 12;

class Orderer {
 public:
  Orderer(const std::vector<Plan>& leaves, const Exprs& conditions, const Registry& registry)
      : leaves_(leaves) {
    std::map<int, Set> owners;
    for (std::size_t at = 0; at < leaves.size(); ++at) {
      for (const Column& one : leaves[at]->columns) owners[one.id] = Set{1} << at;
      best_[Set{1} << at] = {leaves[at]->rows, 0, 0};
    }
    for (const Expr& condition : conditions) {
      Set set = 0;
      for (const int id : ids_of(condition)) set |= owners.at(id);
      edges_[set].conditions.push_back(condition);
    }
    for (auto& [set, edge] : edges_) edge.share = share_of_pairs(edge.conditions, registry);
  }

  Plan run() {
    const Set all = ~Set{0} >> (most_leaves - leaves_.size());
    if (leaves_.size() <= most_for_all_orders) try_all_orders(all);
    if (!best_.contains(all)) join_greedily();
    return build(all);
  }

 private:
  struct Edge {
    Exprs conditions;
    double share = 1;
  };
  struct Way {
    double rows;
    double cost;
    Set first;
  };

  static bool connects(Set edge, Set one, Set other) {
    return (edge & ~(one | other)) == 0 && (edge & one) != 0 && (edge & other) != 0;
  }

  /// Nothing if no condition connects them, unless it `may_cross`.
  [[nodiscard]] std::optional<Way> joined(Set one, Set other, bool may_cross) const {
    const Way& a = best_.at(one);
    const Way& b = best_.at(other);
    double rows = a.rows * b.rows;
    for (const auto& [set, edge] : edges_) {
      if (connects(set, one, other)) rows *= edge.share, may_cross = true;
    }
    if (!may_cross) return std::nullopt;
    rows = std::clamp(rows, 1.0, 1e100);
    // The larger side is probed, and most of it never passes the filter that the smaller sends.
    return Way{
        rows,
        a.cost + b.cost + rows + 3 * std::min(a.rows, b.rows) + 0.2 * std::max(a.rows, b.rows),
        one};
  }

  void try_all_orders(Set all) {
    std::vector<bool> is_known(all + 1);
    for (Set set = 1; set <= all; ++set) {
      for (Set one = (set - 1) & set; one > (set ^ one); one = (one - 1) & set) {
        if (!is_known[one] || !is_known[set ^ one]) continue;
        const auto way = joined(one, set ^ one, false);
        if (way && (!best_.contains(set) || way->cost < best_.at(set).cost)) best_[set] = *way;
      }
      is_known[set] = best_.contains(set);
    }
  }

  /// The smallest result first. Where the best way to a set is known already, it stays.
  void join_greedily() {
    std::vector<Set> parts;
    for (std::size_t at = 0; at < leaves_.size(); ++at) parts.push_back(Set{1} << at);
    while (parts.size() > 1) {
      std::optional<Way> best;
      Set second = 0;
      for (const bool may_cross : {false, true}) {
        if (best) break;
        for (const Set one : parts) {
          for (const Set other : parts) {
            const auto way = one < other ? joined(one, other, may_cross) : std::nullopt;
            if (way && (!best || way->rows < best->rows)) best = way, second = other;
          }
        }
      }
      const Way way = best.value_or(Way{});
      best_.try_emplace(way.first | second, way);
      std::erase(parts, second);
      *std::ranges::find(parts, way.first) |= second;
    }
  }

  Plan build(Set set) {
    if (std::has_single_bit(set)) return leaves_[std::countr_zero(set)];
    const Way& way = best_.at(set);
    const Set one = std::min(way.first, set ^ way.first);
    Node node{Step::join, {build(one), build(set ^ one)}};
    for (const auto& [own, edge] : edges_) {
      if (connects(own, one, set ^ one))
        std::ranges::copy(edge.conditions, std::back_inserter(node.conditions));
    }
    node.builds_left = node.inputs[0]->rows < node.inputs[1]->rows;
    node.rows = way.rows;
    return finish(std::move(node));
  }

  const std::vector<Plan>& leaves_;
  std::map<Set, Edge> edges_;
  std::map<Set, Way> best_;
};
}  // namespace

Plan order_joins(const std::vector<Plan>& leaves, const Exprs& conditions,
                 const Registry& registry) {
  if (leaves.size() > most_leaves)
    throw InputError(fmt::format("a query may join at most {} tables and subqueries", most_leaves));
  return Orderer(leaves, conditions, registry).run();
}
}  // namespace whorl::sql
