#include "whorl/learn/mds/mds.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/core/words.hpp"
#include "whorl/learn/mds/placer.hpp"
#include "whorl/learn/mds/smacof.hpp"
#include "whorl/runtime/fingerprint.hpp"
#include "whorl/runtime/pool.hpp"

namespace whorl::mds {
namespace {
void check_shapes(Cluster& cluster, const Data& data, const Options& options,
                  const maps::Sample& sample) {
  const std::size_t total = sample.total_rows;
  if (data.weights && (!data.are_distances || options.is_sammon || !sample.is_all()))
    throw UsageError("weights are for a matrix of distances, without a sample or Sammon's weights");
  const std::size_t starts = options.start ? cluster.place(options.start->rows()).total : 0;
  cluster.together([&] {
    if (total < 2)
      throw InputError(fmt::format("a map needs two rows, not {}", counted(total, "sample")));
    if (data.are_distances && data.rows.columns() != total)
      throw InputError(fmt::format("a matrix of distances is square, and this has {} and {}",
                                   counted(total, "row"), counted(data.rows.columns(), "column")));
    if (data.weights &&
        (data.weights->rows() != data.rows.rows() || data.weights->columns() != total))
      throw InputError("the weights must have the shape of the distances");
    if (options.start && (starts != total || options.start->columns() != options.dims))
      throw InputError(
          fmt::format("the start has {} of {}, and needs {} of {}", counted(starts, "row"),
                      counted(options.start->columns(), "column"), total, options.dims));
  });
  if (sample.size() > max_fitted) {
    throw InputError(fmt::format(
        "the distances of {} rows would take {:.0f} GiB, and the limit is {} rows; pass a sample, "
        "as in --sample 10000",
        grouped(sample.size()), 2 * std::pow(sample.size(), 2) / 0x1p30, grouped(max_fitted)));
  }
}

void identify(Context& context, const Data& data, const Options& options) {
  const auto optional = [&](const std::optional<RealMatrixView>& rows) {
    return rows ? fingerprint(context, *rows) : "not given";
  };
  context.checkpoint().identify(
      {{"the analysis", data.are_distances ? "mds of distances" : "mds"},
       {"the data", fingerprint(context, data.rows)},
       {"weights", optional(data.weights)},
       {"init", options.starts_at_random ? "random" : optional(options.start)},
       {"dims", fmt::to_string(options.dims)},
       {"max-iter", fmt::to_string(options.max_iterations)},
       {"tol", fmt::to_string(options.tolerance)},
       {"sample", fmt::to_string(options.sample)},
       {"neighbors", fmt::to_string(options.neighbours)},
       {"sammon", fmt::to_string(options.is_sammon)},
       {"anneal", fmt::to_string(options.anneals)},
       {"seed", fmt::to_string(options.seed)}});
}

Matrix<double> transposed(MatrixView<const double> values, double factor) {
  Matrix<double> result(values.columns(), values.rows());
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t column = 0; column < values.columns(); ++column)
      result.row(column)[row] = values.row(row)[column] * factor;
  }
  return result;
}

Matrix<double> given_start(Context& context, RealMatrixView rows, const Options& options,
                           double scale) {
  const maps::Sample sample(context.cluster(), rows.rows(), options.sample, options.seed);
  const maps::Frame frame = maps::frame_of(context, rows, sample);
  const auto framed = maps::fetch_rows<double>(context, rows, sample, frame, {0, sample.size()});
  if (std::ranges::count(framed.values(), 0) == std::ssize(framed.values()))
    throw InputError("the start has all points in one place");
  return transposed(framed.view(), options.max_iterations > 0 ? 1 : frame.scale / scale);
}

std::vector<std::array<double, 2>> shepard_of(Pairs& pairs, const Model& model,
                                              const Options& options) {
  const auto chosen = pairs.some(options.shepard_pairs, options.seed);
  std::vector<std::array<double, 2>> shepard;
  for (std::size_t at = 0; const double given : pairs.distances_of(chosen)) {
    const auto [one, other] = chosen[at++];
    double square = 0;
    for (std::size_t dim = 0; dim < options.dims; ++dim)
      square += std::pow(model.positions.row(one)[dim] - model.positions.row(other)[dim], 2);
    if (given >= 0) shepard.push_back({given * model.frame.scale, std::sqrt(square)});
  }
  return shepard;
}

void solve(Context& context, const Data& data, const Options& options, const maps::Sample& sample,
           Result& result) {
  Model& model = result.model;
  const std::unique_ptr<Pairs> pairs = Pairs::of(context, data, sample, model);
  const Weighting weighting = data.weights        ? Weighting::given
                              : options.is_sammon ? Weighting::sammon
                                                  : Weighting::equal;
  Smacof smacof(context, *pairs, options, weighting, [&](std::size_t place) {
    return data.names.empty() ? std::to_string(sample.row_at(place) + 1)
                              : shown(data.names[sample.row_at(place)]);
  });
  const double scale = model.frame.scale;
  const Matrix<double> positions = smacof.run(
      [&] {
        if (options.start) return given_start(context, *options.start, options, scale);
        return options.starts_at_random ? smacof.random_start() : smacof.usual_start();
      },
      result);
  model.positions = transposed(positions.view(), scale);
  result.stress *= scale * (options.is_sammon ? 1 : scale) * pairs->weight_scale;
  result.shepard = shepard_of(*pairs, model, options);
}

/// This rank's positions, with NaN for those still to come.
struct Placed {
  void save(StateWriter& writer) const { writer.rows = std::as_bytes(positions.values()); }
  void restore(StateReader& reader) const {
    reader.fetch_rows(first_row * positions.columns() * sizeof(double),
                      std::as_writable_bytes(positions.values()));
  }

  MatrixView<double> positions;
  std::size_t first_row;
};

void place_in_pool(Context& context, RealMatrixView rows, const Placer& placer,
                   MatrixView<double> positions) {
  Pool& pool = *context.pool();
  const std::size_t tasks = std::clamp(
      pool.wanted_shards(), divide_up(rows.rows(), 2 * placer.rows_per_second()), rows.rows());
  const auto values_of = [&](std::size_t task) {
    const Range run = even_share(rows.rows(), task, tasks);
    return std::as_writable_bytes(positions.slice(run.begin, run.size()).values());
  };
  const auto work = [&](std::size_t task, std::size_t /*thread*/) {
    const Range run = even_share(rows.rows(), task, tasks);
    std::vector<std::size_t> listed;
    for (std::size_t row = run.begin; row < run.end; ++row) {
      if (std::isnan(positions.row(row)[0])) listed.push_back(row);
    }
    placer.place(rows, listed, positions);
    return Bytes(values_of(task).begin(), values_of(task).end());
  };
  const auto progress = [&](std::size_t done) {
    return Progress{.phase = "placing", .total = 1}.plus(done, tasks);
  };
  pool.gather(context, {tasks, work, progress}, Pool::Audience::submitter,
              [&](std::size_t task, std::span<const std::byte> result) {
                ByteReader(result).fill(values_of(task));
              });
}

void place_others(Context& context, RealMatrixView rows, const Model& model, Placed placed) {
  const Placer placer(context, model);
  if (context.pool() != nullptr) return place_in_pool(context, rows, placer, placed.positions);
  const auto kept = context.checkpoint().keep("placing", placed);
  std::vector<std::size_t> listed;
  for (std::size_t next = 0; context.cluster().allreduce(rows.rows() - next, Max{}) > 0;
       listed.clear()) {
    context.stop_if_asked();
    context.report(
        {"placing", "rows", static_cast<double>(next), static_cast<double>(rows.rows())});
    for (const std::size_t most = placer.rows_per_round();
         next < rows.rows() && listed.size() < most; ++next) {
      if (std::isnan(placed.positions.row(next)[0])) listed.push_back(next);
    }
    context.cluster().together(
        [&] { placer.place(rows, listed, placed.positions, placed.first_row); });
    if (context.cluster().allreduce(listed.size(), Max{}) > 0) context.checkpoint().count_step();
  }
  context.checkpoint().save();
}
}  // namespace

void check(const Options& options) {
  if (options.dims < 1 || options.dims > max_dims)
    throw UsageError(fmt::format("a map has from 1 to {} dimensions", max_dims));
  if (!(options.tolerance >= 0)) throw UsageError("the tolerance can't be negative");
  if (options.sample == 1) throw UsageError("a sample needs two rows or more");
  if (options.start && options.starts_at_random)
    throw UsageError("a start is either given or random");
}

void Model::check(std::size_t columns_given) const {
  const std::size_t fitted = positions.rows();
  const auto is_near = [&](double value) { return std::abs(value) <= 1e15; };
  const bool has_rows = takes_distances()
                            ? columns.size() == fitted && features.rows() == 0
                            : features.rows() == fitted && features.columns() == frame.mean.size();
  if (!has_rows || fitted == 0 || positions.columns() > max_dims || !frame.is_sound() ||
      !std::ranges::all_of(features.values(), is_near) ||
      !std::ranges::all_of(positions.values(),
                           [&](double value) { return is_near(value / frame.scale); })) {
    throw InputError("its map makes no sense");
  }
  if (takes_distances() ? std::ranges::max(columns) >= columns_given
                        : frame.mean.size() != columns_given)
    throw InputError("the rows lack the model's columns");
}

Result fit(Context& context, const Data& data, const Options& options) {
  check(options);
  const maps::Sample sample(context.cluster(), data.rows.rows(), options.sample, options.seed);
  check_shapes(context.cluster(), data, options, sample);
  if (context.checkpoint().is_on()) identify(context, data, options);
  Result result{.model = {.is_sammon = options.is_sammon, .neighbours = options.neighbours}};
  solve(context, data, options, sample, result);
  result.positions = {
      {data.rows.rows() * options.dims, NAN, context.memory()}, data.rows.rows(), options.dims};
  for (std::size_t place = sample.own.begin; place < sample.own.end; ++place)
    std::ranges::copy(result.model.positions.row(place),
                      result.positions.row(sample.own_row_at(place)).begin());
  if (!sample.is_all())
    place_others(context, data.rows, result.model, {result.positions.view(), sample.first_row});
  return result;
}
}  // namespace whorl::mds
