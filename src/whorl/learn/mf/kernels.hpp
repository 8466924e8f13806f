#pragma once
#include "whorl/core/portable.hpp"
#include "whorl/learn/mf/mf.hpp"
#include "whorl/runtime/shared_model.hpp"

namespace whorl::mf {
/// Rows are padded with zeros to a multiple of this.
inline constexpr std::size_t row_unit = 16;
/// Smaller values become 0, since arithmetic on their products would be many times slower.
inline constexpr float negligible = 1e-15F;

/// While ratings are fitted, a user's factors are followed by its bias and a 1, and an item's by a
/// 1 and its bias. The product of two rows then holds both biases.
struct Columns {
  static constexpr std::size_t none = SIZE_MAX;

  [[nodiscard]] static Columns of_users(std::size_t rank) { return {rank, rank, rank + 1}; }
  [[nodiscard]] static Columns of_items(std::size_t rank) { return {rank, rank + 1, rank}; }
  [[nodiscard]] WHORL_PORTABLE bool has_bias() const { return bias != none; }

  std::size_t rank = 0;
  std::size_t bias = none;
  std::size_t one = none;
};

/// A rating, seen from its user or its item.
struct Link {
  std::uint32_t partner = 0;
  float value = 0;
  auto operator<=>(const Link&) const = default;
};

/// One half of an ALS iteration: the rows of one kind are fitted to their partners'.
struct Half {
  /// A link adds gain × z zᵀ to a row's matrix and goal × z to its right side, for its partner z.
  [[nodiscard]] WHORL_PORTABLE float gain(float value) const {
    return columns.has_bias() ? 1 : value;
  }
  [[nodiscard]] WHORL_PORTABLE float goal(float value) const {
    return columns.has_bias() ? value : 1 + value;
  }
  [[nodiscard]] WHORL_PORTABLE float ridge(std::size_t links) const {
    return columns.has_bias() ? lambda * static_cast<float>(links) : lambda;
  }

  static constexpr int cg_steps = 3;

  Columns columns;
  std::size_t width = 0;
  const float* partners = nullptr;
  const float* gram = nullptr;  ///< If implicit: the sum of z zᵀ over all partners, `width` square.
  float lambda = 0;
  bool is_exact = false;
};

/// Fits the `rows` that have these `links`, from the link row `first` on.
void solve_rows(const Half& half, const SparseRows<Link>& links, std::size_t first,
                MatrixView<float> rows);
/// The same for all `links`, on a GPU. `half` has the host's addresses.
void solve_rows(Gpu& gpu, Half half, std::size_t partners, const SparseRows<Link>& links,
                MatrixView<float> rows);

/// Adds z zᵀ for each of the `rows`.
void add_gram(MatrixView<const float> rows, MatrixView<float> gram);
/// Of two padded rows.
[[nodiscard]] float product(std::span<const float> one, std::span<const float> other);

/// SGD, on rows that have two more columns: a user's and an item's sum of squared gradients.
struct Descent {
  std::size_t rank = 0;
  float rate = 0;
  std::span<const float> penalties;  ///< For each column.
};
/// Returns the sum of the squared errors, each before its step.
double descend(const Descent& descent, std::span<const Sample> samples, MatrixView<float> users,
               MatrixView<float> items);

/// A panel has `row_unit` items: all their first values, then all their second, and so on.
/// `scores` gets a row of products for each of the `users_at_once`.
inline constexpr std::size_t users_at_once = 8;
void score_panels(MatrixView<const float> users, MatrixView<const float> panels,
                  MatrixView<float> scores);
}  // namespace whorl::mf
