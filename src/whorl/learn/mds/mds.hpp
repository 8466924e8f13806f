#pragma once
#include <array>
#include <optional>
#include <string>

#include "whorl/learn/maps/frame.hpp"
#include "whorl/runtime/context.hpp"

/// Metric multidimensional scaling by SMACOF. See docs/mds.md.
namespace whorl::mds {
inline constexpr std::size_t max_dims = 32;
inline constexpr std::size_t max_fitted = 250'000;

/// This rank's run of the rows.
struct Data {
  RealMatrixView rows;
  bool are_distances = false;  ///< The rows are of a square matrix, with NaN where it has none.
  std::optional<RealMatrixView> weights;  ///< The same rows of another such matrix.
  std::span<const std::string> names;     ///< Optional, for messages: those of its columns.
};

struct Options {
  std::size_t dims = 2;
  std::size_t max_iterations = 300;
  double tolerance = 1e-6;
  std::size_t sample = 0;      ///< Fits so many rows, and places the others. 0: fits all.
  std::size_t neighbours = 0;  ///< A row is placed by so many of the fitted. 0: by all.
  bool is_sammon = false;      ///< A pair weighs 1 / its distance.
  bool anneals = false;
  bool starts_at_random = false;  ///< And not by classical scaling.
  std::uint64_t seed = 0;
  std::optional<RealMatrixView> start;  ///< This rank's run of the positions of all rows.
  std::size_t shepard_pairs = 0;
};
/// Throws UsageError.
void check(const Options& options);

/// What it takes to place further rows.
struct Model {
  /// Throws InputError unless the parts fit each other, and rows of so many `columns`.
  void check(std::size_t columns) const;
  [[nodiscard]] bool takes_distances() const { return frame.mean.empty(); }

  maps::Frame frame;
  Matrix<float> features;         ///< Of the fitted rows, framed. Or else:
  Buffer<std::uint32_t> columns;  ///< Their columns in a matrix of distances.
  Matrix<double> positions;       ///< Of the fitted rows.
  bool is_sammon = false;
  std::size_t neighbours = 0;
};

struct Result {
  Model model;                   ///< Whole, on every rank.
  Matrix<double> positions;      ///< Of this rank's rows.
  double stress = 0;             ///< Over the fitted pairs, the sum of weight × (given − mapped)².
  double normalized_stress = 0;  ///< That, divided by the sum of weight × given².
  std::size_t iterations = 0;
  bool converged = false;
  std::vector<double> trace;                   ///< The normalized stress after each iteration.
  std::vector<std::array<double, 2>> shepard;  ///< Given and mapped distances of random pairs.
};

/// Collective. Throws InputError for unfit data.
[[nodiscard]] Result fit(Context& context, const Data& data, const Options& options);

/// The positions of further rows, each of which depends on no other. For a model of distances they
/// have those to all of its matrix's points. Not collective.
[[nodiscard]] Matrix<double> place(const Context& context, const Model& model, RealMatrixView rows);
}  // namespace whorl::mds
