#pragma once
#include "whorl/learn/kmeans/model.hpp"
#include "whorl/runtime/shards.hpp"

namespace whorl::kmeans {
/// The searches over a problem's points, as rounds of its context's Pool.
class PoolSearch {
 public:
  explicit PoolSearch(const Problem& problem);
  ~PoolSearch();

  /// Among these centers alone.
  [[nodiscard]] Nearest meet(MatrixView<const double> centers, const Progress& progress);
  /// How the sums differ between the model's previous centers and its present ones.
  [[nodiscard]] SumTable reassign(const Model& model, const Progress& progress);
  /// Among the model's present centers.
  [[nodiscard]] Nearest measure(const Model& model, const Progress& progress);

 private:
  class Shard;
  Nearest gather(const Progress& progress, const std::function<Bytes(Shard&)>& find);

  const Problem& problem_;
  Shards<Shard> shards_;
};
}  // namespace whorl::kmeans
