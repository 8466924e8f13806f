#include "whorl/learn/kmeans/pool_search.hpp"

#include "whorl/core/hash.hpp"
#include "whorl/learn/kmeans/assignment.hpp"
#include "whorl/runtime/map_blocks.hpp"

namespace whorl::kmeans {
namespace {
Points part_of(const Points& all, Range rows) {
  const auto part = [&](std::span<const double> values) {
    return values.empty() ? values : values.subspan(rows.begin, rows.size());
  };
  return {.matrix = all.matrix.visit(
              [&](auto view) { return RealMatrixView(view.slice(rows.begin, rows.size())); }),
          .scales = part(all.scales),
          .weights = part(all.weights)};
}

/// So many repay what each task spends on the centers, and on the queue.
std::size_t least_points(const Problem& problem) {
  return std::max(64 * problem.clusters,
                  (std::size_t{1} << 31) / (problem.clusters * (problem.points.columns() + 16)));
}

Bytes bytes_of(const Nearest& nearest) {
  ByteWriter writer;
  writer.append(std::as_bytes(std::span(nearest.labels)));
  writer.append(std::as_bytes(std::span(nearest.squares)));
  return writer.take();
}
}  // namespace

class PoolSearch::Shard {
 public:
  Shard(const Problem& problem, Range rows)
      : problem_(problem),
        points_(part_of(problem.points, rows)),
        searcher_(problem.context, points_, problem.frame, problem.clusters, /*uses_gpu=*/false) {}

  Nearest meet(MatrixView<const double> centers) {
    assignment_.reset();
    Nearest nearest(points_.size(), problem_.memory());
    Meetings{problem_.context, points_, searcher_, {}}.with(centers, 0, nearest);
    return nearest;
  }

  SumTable reassign(const Model& model) {
    // It may have missed an iteration, or be of another start.
    if (!model.has_moved() || !has_labels_for(model.previous))
      assignment_ = std::make_unique<Assignment>(problem_, points_, searcher_.on_cpu());
    Assignment& assignment = *assignment_;
    assignment.prepare(model);
    auto changes = map_blocks<SumTable>(problem_.context, assignment.blocks(),
                                        [&](const Block& block, SumTable& table) {
                                          if (!problem_.context.is_asked_to_stop())
                                            assignment.map(model, block, table);
                                        });
    problem_.context.stop_if_asked();
    centers_sum_ = hash_of(std::as_bytes(model.centers.values()));
    return changes;
  }

  const Nearest& measure(const Model& model) {
    if (!has_labels_for(model.centers)) reassign(model);
    return assignment_->measure(model);
  }

 private:
  [[nodiscard]] bool has_labels_for(const Matrix<double>& centers) const {
    return assignment_ && centers_sum_ == hash_of(std::as_bytes(centers.values()));
  }

  const Problem& problem_;
  Points points_;
  Searcher searcher_;
  std::unique_ptr<Assignment> assignment_;
  std::uint64_t centers_sum_ = 0;
};

PoolSearch::PoolSearch(const Problem& problem)
    : problem_(problem),
      shards_(problem.context, "points", problem.points.size(), least_points(problem),
              [&problem](Range rows) { return std::make_unique<Shard>(problem, rows); }) {}

PoolSearch::~PoolSearch() = default;

Nearest PoolSearch::meet(MatrixView<const double> centers, const Progress& progress) {
  return gather(progress, [&](Shard& shard) { return bytes_of(shard.meet(centers)); });
}

SumTable PoolSearch::reassign(const Model& model, const Progress& progress) {
  SumTable changes;
  changes.partitions() = shards_.sum(
      progress, [&](Shard& shard) { return shard.reassign(model).take(); },
      [](SumTable::Partitions& total, SumTable::Partitions part) {
        SumTable table;
        table.partitions() = std::move(total);
        table.add_all(std::move(part));
        total = table.take();
      });
  return changes;
}

Nearest PoolSearch::measure(const Model& model, const Progress& progress) {
  return gather(progress, [&](Shard& shard) { return bytes_of(shard.measure(model)); });
}

Nearest PoolSearch::gather(const Progress& progress, const std::function<Bytes(Shard&)>& find) {
  Nearest all(problem_.points.size(), problem_.memory());
  shards_.gather(progress, find, [&](Range rows, const Bytes& part) {
    ByteReader reader(part);
    reader.fill(std::as_writable_bytes(std::span(&all.labels[rows.begin], rows.size())));
    reader.fill(std::as_writable_bytes(std::span(&all.squares[rows.begin], rows.size())));
    problem_.memory().relax();
  });
  return all;
}
}  // namespace whorl::kmeans
