#pragma once
#include "whorl/learn/kmeans/model.hpp"

namespace whorl::kmeans {
[[nodiscard]] std::vector<Move> moves_between(std::span<const std::int32_t> before,
                                              std::span<const std::int32_t> after,
                                              std::size_t first_point);

/// The labels of some points, as they follow a model that has all the centers. They are a cache: a
/// new Assignment goes on from any model to the same changes.
class Assignment {
 public:
  /// `search` is over the `points`.
  Assignment(const Problem& problem, const Points& points, Search& search)
      : problem_(problem), points_(points), search_(search) {}

  [[nodiscard]] const Blocks& blocks() const { return search_.blocks(); }

  /// Once after each move of the model, and before its blocks are assigned.
  void prepare(const Model& model);
  /// Assigns the block, and adds how its sums differ between the previous and the present centers.
  void map(const Model& model, const Block& block, SumTable& changes);
  void assign_all();
  /// After all blocks are assigned.
  Nearest& measure(const Model& model);

 protected:
  const Problem& problem_;

 private:
  std::span<std::int32_t> labels_of(const Block& block);

  const Points& points_;
  Search& search_;
  bool has_labels_ = false;
  Nearest nearest_;
};
}  // namespace whorl::kmeans
