#pragma once
#include "whorl/learn/mds/pairs.hpp"

namespace whorl::mds {
/// Lowers the stress by majorization. Positions have a row for each dimension, in framed units. All
/// members are collective.
class Smacof {
 public:
  /// Throws InputError for a point with no distance, which `name_of` names by its place.
  Smacof(Context& context, Pairs& pairs, const Options& options, Weighting weighting,
         const std::function<std::string(std::size_t)>& name_of);

  /// Classical scaling. With gaps it is that of the shortest paths, if that has less stress.
  [[nodiscard]] Matrix<double> usual_start();
  [[nodiscard]] Matrix<double> random_start();

  /// Fills in the stresses, the iterations and the trace of the `result`. A checkpoint's positions
  /// take the place of the start.
  [[nodiscard]] Matrix<double> run(const std::function<Matrix<double>()>& start, Result& result);

 private:
  [[nodiscard]] Matrix<double> degrees(Weighting weighting);
  [[nodiscard]] Matrix<double> solve(Matrix<double> forces);
  [[nodiscard]] Matrix<double> moved(const Matrix<double>& positions, const Matrix<double>& forces);
  /// Torgerson's, with the mean square in place of a missing one.
  [[nodiscard]] Matrix<double> classical_start();
  double rescale(Matrix<double>& positions);
  void anneal(Matrix<double>& positions);

  Context& context_;
  Pairs& pairs_;
  const Options& options_;
  Weighting weighting_;
  bool has_gaps_ = false;
  bool is_plain_ = false;  // All pairs weigh the same.
  Matrix<double> degrees_;
  Matrix<double> squares_;  // Each point's sum of distance².
  double mean_square_ = 0;
  double total_square_ = 0;  // With the weights.
};
}  // namespace whorl::mds
