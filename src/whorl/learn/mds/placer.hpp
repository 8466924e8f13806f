#pragma once
#include "whorl/learn/mds/pass.hpp"

namespace whorl::mds {
/// Gives rows their positions among a model's, which must outlive it.
class Placer {
 public:
  Placer(const Context& context, const Model& model);

  /// Fills those rows of `positions` that are `listed`. Throws InputError, and counts the rows in
  /// it from `first_row`.
  void place(RealMatrixView rows, std::span<const std::size_t> listed, MatrixView<double> positions,
             std::size_t first_row = 0) const;
  /// About how many rows take a second, on one thread or on all.
  [[nodiscard]] std::size_t rows_per_second() const;
  [[nodiscard]] std::size_t rows_per_round() const;

 private:
  void read_distances(RealMatrixView rows, std::size_t row, std::span<float> distances,
                      std::size_t first_row) const;
  void place_one(std::span<float> distances, std::span<double> position) const;
  void settle_among(Pass<float> pass, std::span<const float> distances, Nearest nearest,
                    std::span<double> position) const;
  void place_on(Gpu& gpu, RealMatrixView rows, std::span<const std::size_t> listed,
                MatrixView<double> positions) const;

  const Context& context_;
  const Model& model_;
  std::size_t fitted_;
  std::vector<double> center_;
  Matrix<float> values_;  // The fitted positions, framed, by dimension.
  Matrix<float> panels_;
  Pass<float> pass_;
  float tolerance_ = 0;
};
}  // namespace whorl::mds
