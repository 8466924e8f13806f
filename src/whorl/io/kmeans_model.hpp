#pragma once
#include "whorl/io/model_file.hpp"
#include "whorl/learn/kmeans/kmeans.hpp"

namespace whorl::io {
/// What a saved k-means model holds.
struct KMeansModel {
  static constexpr std::string_view kind = "kmeans";

  /// Refers to `saved`. Throws InputError unless that is a sound k-means model.
  [[nodiscard]] static KMeansModel from(const SavedModel& saved);
  /// Collective. The centers are those that the ranks have, in rank order.
  void write(Cluster& cluster, OutputFile& file) const;

  Features features;
  kmeans::Metric metric = kmeans::Metric::euclidean;
  MatrixView<const double> centers;
  double inertia = 0;
  double iterations = 0;
};
}  // namespace whorl::io
