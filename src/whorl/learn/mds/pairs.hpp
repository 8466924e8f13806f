#pragma once
#include "whorl/learn/maps/sample.hpp"
#include "whorl/learn/mds/pass.hpp"

namespace whorl::mds {
using Paths = std::array<float, 16>;

/// The fitted points' pairs, in framed units. Values for points have a row for each dimension. All
/// members are collective.
class Pairs {
 public:
  /// Fills in the `model` but for its positions.
  [[nodiscard]] static std::unique_ptr<Pairs> of(Context& context, const Data& data,
                                                 const maps::Sample& sample, Model& model);
  virtual ~Pairs() = default;

  struct Sums {
    Matrix<double> of_points;
    double stress = 0;
  };
  /// Job::degrees takes one row of any `values`.
  [[nodiscard]] virtual Sums pass(Job job, Weighting weighting, MatrixView<const double> values,
                                  double shift) = 0;
  /// Negative for a pair that has none. Each pair's points differ.
  [[nodiscard]] virtual std::vector<double> distances_of(
      std::span<const std::array<std::size_t, 2>> pairs) = 0;
  /// Lets each point's `paths` to some landmarks go by one more known pair. Returns whether any
  /// became shorter.
  virtual bool shorten(std::vector<Paths>& paths) = 0;

  /// So many, drawn at random; or all if there are no more.
  [[nodiscard]] std::vector<std::array<std::size_t, 2>> some(std::size_t count,
                                                             std::uint64_t seed) const;

  std::size_t points = 0;
  bool is_double = false;
  double longest = 1;  ///< No distance is longer.
  double weight_scale = 1;
};

/// In Sammon's weights, shorter distances count as this.
[[nodiscard]] inline double least_distance(const Model& model) {
  // Framed features lie about this root apart, and given distances reach 1.
  return 1e-4 * (model.takes_distances()
                     ? 1
                     : std::sqrt(2.0 * static_cast<double>(model.frame.mean.size())));
}
}  // namespace whorl::mds
