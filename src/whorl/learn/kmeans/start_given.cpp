#include <algorithm>

#include "whorl/learn/kmeans/checks.hpp"
#include "whorl/learn/kmeans/start.hpp"

namespace whorl::kmeans {
Matrix<double> start_from(const Problem& problem, RealMatrixView given) {
  Cluster& cluster = problem.cluster();
  Buffer<double> scales;
  if (problem.metric == Metric::cosine) {
    scales = checked_unit_scales(problem.context, given, "the initial centers");
  }
  const Points rows{.matrix = given, .scales = scales};
  const auto placement = cluster.place(rows.size());
  const bool is_share = placement.total == problem.clusters;
  const std::size_t first = is_share ? placement.first : 0;
  const auto given_here = [&](Range wanted) {
    const std::size_t begin = std::max(wanted.begin, first);
    return Range{begin, std::max(begin, std::min(wanted.end, first + rows.size()))};
  };

  const Range held = problem.held();
  Matrix<double> centers(held.size(), rows.columns());
  const Range own = given_here(held);
  problem.threads().for_each(own.size(), [&](std::size_t index, std::size_t) {
    rows.copy(own.begin + index - first, centers.row(own.begin + index - held.begin));
  });

  // One rank at a time, so that no rank holds all the centers unless it is meant to.
  for (std::size_t turn = 1; is_share && turn < cluster.size(); ++turn) {
    const std::size_t to = (cluster.rank() + turn) % cluster.size();
    const std::size_t from = (cluster.rank() + cluster.size() - turn) % cluster.size();
    const Range theirs = given_here(problem.held_by(to));
    ByteWriter writer;
    std::vector<double> center(rows.columns());
    for (std::size_t label = theirs.begin; label < theirs.end; ++label) {
      rows.copy(label - first, center);
      writer.write(label);
      writer.append(std::as_bytes(std::span(center)));
    }
    const Bytes parcel = cluster.shift(writer.take(), to, from);
    for (ByteReader reader(parcel); !reader.done();) {
      reader.fill(std::as_writable_bytes(centers.row(reader.read<std::size_t>() - held.begin)));
    }
  }
  return centers;
}
}  // namespace whorl::kmeans
