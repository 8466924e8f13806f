#include "whorl/learn/gtm/trainer.hpp"

#include <Eigen/Cholesky>
#include <numeric>

#include "whorl/learn/dense.hpp"
#include "whorl/learn/eigenvectors.hpp"
#include "whorl/learn/gtm/posterior.hpp"
#include "whorl/learn/maps/panels.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/fixed_sums.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::gtm {
namespace {
using Eigen::Index;
/// Where the centers can pass through all rows, the likelihood has no bound.
constexpr double least_variance = 1e-8;

/// A row for each node: the basis functions there, and a 1.
Dense basis_of(const Options& options) {
  const double spacing =
      2 / static_cast<double>(std::max(options.bases.across, options.bases.up) - 1);
  Dense basis = Dense::Ones(static_cast<Index>(options.nodes.size()),
                            static_cast<Index>(options.bases.size() + 1));
  for (Index node = 0; node < basis.rows(); ++node) {
    for (Index base = 0; base + 1 < basis.cols(); ++base) {
      const auto [x, y] = options.nodes.point(node);
      const auto [u, v] = options.bases.point(base);
      basis(node, base) = std::exp(-((x - u) * (x - u) + (y - v) * (y - v)) /
                                   (2 * options.width * spacing * spacing));
    }
  }
  return basis;
}

/// The mean distance from a node's center to that of its nearest neighbour in the grid.
double spacing_of(const Dense& centers, Grid nodes) {
  const auto up = static_cast<Index>(nodes.up);
  Eigen::VectorXd nearest = Eigen::VectorXd::Constant(centers.rows(), HUGE_VAL);
  for (Index node = 0; node < centers.rows(); ++node) {
    for (const Index other : {node % up + 1 < up ? node + 1 : centers.rows(), node + up}) {
      if (other >= centers.rows()) continue;
      const double distance = (centers.row(node) - centers.row(other)).norm();
      for (const Index end : {node, other}) nearest[end] = std::min(nearest[end], distance);
    }
  }
  return nearest.mean();
}

struct State {
  void save(StateWriter& writer) const {
    writer.write(weights);
    writer.write(variance);
    writer.write(trace);
  }
  void restore(StateReader& reader) {
    weights = reader.read<Matrix<double>>();
    variance = reader.read<double>();
    trace = reader.read<std::vector<double>>();
  }

  Matrix<double> weights;
  double variance = 0;
  std::vector<double> trace;
};

struct Expectation {
  Dense sums;  ///< For each node, of responsibility × each column, and of the responsibility.
  double squares = 0;
  double objective = 0;
};

class Trainer {
 public:
  Trainer(Context& context, RealMatrixView rows, const maps::Sample& sample, const Options& options,
          Model& model)
      : context_(context),
        options_(options),
        model_(model),
        total_rows_(static_cast<double>(sample.size())),
        basis_(basis_of(options)) {
    const Range blocks = even_share(divide_up(sample.size(), block_rows), context.cluster().rank(),
                                    context.cluster().size());
    rows_ = maps::fetch_rows<float>(context, rows, sample, model.frame,
                                    {std::min(blocks.begin * block_rows, sample.size()),
                                     std::min(blocks.end * block_rows, sample.size())});
    // By Cauchy and Schwarz, no column's values add up to more.
    bound_ = 2 * total_rows_ * static_cast<double>(rows_.columns());
  }

  /// The grid lies in the plane of the two leading principal components, with their spread.
  [[nodiscard]] State start() {
    const auto [values, axes] = leading_eigenvectors(
        rows_.columns(), 3, 1e-7, std::bind_front(&Trainer::covariance_times, this));
    if (!(values[0] > 0)) throw InputError("all rows are the same");
    Dense places(basis_.rows(), 2);
    for (Index node = 0; node < places.rows(); ++node)
      places.row(node) << options_.nodes.point(node)[0], options_.nodes.point(node)[1];
    for (Index axis = 0; axis < 2; ++axis)
      places.col(axis) *=
          std::sqrt(std::max(values[axis], 0.0) / places.col(axis).array().square().mean());
    const Dense weights =
        solve(Eigen::VectorXd::Ones(basis_.rows()), places * dense(axes.view()).topRows(2), 0);
    const double half_spacing = spacing_of(basis_ * weights, options_.nodes) / 2;
    // Rows along a line have no spacing across it.
    const double along = values[0] / static_cast<double>(options_.nodes.size());
    return {plain(weights), std::max({values[2], half_spacing * half_spacing,
                                      values[1] > 1e-6 * values[0] ? least_variance : along})};
  }

  void adopt(const State& state) {
    model_.centers = plain(basis_ * dense(state.weights.view()));
    model_.variance = state.variance;
    model_.weights = Matrix<double>(state.weights.view());
  }

  [[nodiscard]] Expectation expect(const State& state) {
    adopt(state);
    const Mixture mixture(context_, model_);
    const std::size_t width = rows_.columns() + 1;
    FixedSums sums(context_, mixture.padded_nodes() * width, bound_);
    const std::array totals = find_all(mixture, sums);
    std::vector<double> panels(sums.of(0).size());
    sums.total_into(context_.cluster(), panels);
    Expectation found{Dense(basis_.rows(), static_cast<Index>(width)), totals[1]};
    for (std::size_t node = 0; node < mixture.nodes; ++node) {
      for (std::size_t column = 0; column < width; ++column)
        found.sums.data()[node * width + column] =
            panels[(node / maps::panel_width * width + column) * maps::panel_width +
                   node % maps::panel_width];
    }
    found.objective =
        (totals[0] - options_.lambda / 2 * dense(state.weights.view()).squaredNorm()) /
            total_rows_ -
        static_cast<double>(rows_.columns()) * std::log(model_.frame.scale);
    return found;
  }

  [[nodiscard]] State maximize(const State& state, const Expectation& expected) const {
    const Eigen::VectorXd masses = expected.sums.rightCols<1>();
    const Dense pulls = expected.sums.leftCols(expected.sums.cols() - 1);
    const Dense weights = solve(masses, pulls, options_.lambda * state.variance);
    // The squares to the new centers follow from those to the old.
    const Dense before = basis_ * dense(state.weights.view());
    const Dense moves = basis_ * weights - before;
    const double squares =
        expected.squares +
        moves.cwiseProduct(masses.asDiagonal() * (moves + 2 * before) - 2 * pulls).sum();
    return {plain(weights),
            std::max(least_variance, squares / total_rows_ / static_cast<double>(rows_.columns()))};
  }

 private:
  [[nodiscard]] Dense solve(const Eigen::VectorXd& masses, const Dense& pulls, double ridge) const {
    Eigen::MatrixXd system = basis_.transpose() * masses.asDiagonal() * basis_;
    system.diagonal().array() += std::max(ridge, 1e-13 * system.trace());
    return system.ldlt().solve(basis_.transpose() * pulls);
  }

  void for_blocks(const std::function<void(Range, std::size_t)>& visit) {
    context_.threads().for_ranges(rows_.rows(), block_rows, [&](Range block, std::size_t thread) {
      if (!context_.is_asked_to_stop()) visit(block, thread);
    });
  }

  [[nodiscard]] Matrix<double> covariance_times(MatrixView<const double> vectors) {
    FixedSums sums(context_, vectors.values().size(), bound_);
    for_blocks([&](Range block, std::size_t thread) {
      const Dense some =
          Eigen::Map<const Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>(
              rows_.row(block.begin).data(), static_cast<Index>(block.size()),
              static_cast<Index>(rows_.columns()))
              .cast<double>();
      for (std::size_t index = 0; index < vectors.rows(); ++index) {
        const Eigen::VectorXd image =
            some.transpose() * (some * dense(vectors).row(static_cast<Index>(index)).transpose());
        sums.add(thread, index * vectors.columns(), std::span(image.data(), vectors.columns()));
      }
    });
    context_.stop_if_asked();
    Matrix<double> images(vectors.rows(), vectors.columns());
    sums.total_into(context_.cluster(), images.values());
    for (double& value : images.values()) value /= total_rows_;
    return images;
  }

  /// Returns the sums of the log-likelihoods and of the mean squares.
  [[nodiscard]] std::array<double, 2> find_all(const Mixture& mixture, FixedSums& sums) {
    std::vector<std::array<ExactSum, 2>> totals(context_.threads().count());
    Gpu* const gpu = context_.gpu();
    Buffer<Posterior> all(gpu == nullptr ? 0 : rows_.rows(), context_.memory());
    Matrix<float> parts(totals.size(), sums.of(0).size());
    context_.cluster().together([&] {
      if (gpu != nullptr)
        find_posteriors(*gpu, mixture, rows_.view(), all, sums.of(0), sums.scale());
      for_blocks([&](Range block, std::size_t thread) {
        std::array<Posterior, block_rows> own;
        const std::span posteriors(gpu == nullptr ? own.data() : &all[block.begin], block.size());
        if (gpu == nullptr) {
          find_posteriors(mixture, rows_.view().slice(block.begin, block.size()), posteriors,
                          parts.row(thread));
          sums.add(thread, 0, parts.row(thread));
        }
        std::array<double, 2> part{};
        for (const Posterior& posterior : posteriors)
          part = {part[0] + posterior.log_likelihood(mixture), part[1] + posterior.mean_square};
        totals[thread][0] += part[0];
        totals[thread][1] += part[1];
      });
    });
    context_.stop_if_asked();
    for (std::size_t thread = 1; thread < totals.size(); ++thread) {
      totals[0][0] += totals[thread][0];
      totals[0][1] += totals[thread][1];
    }
    context_.cluster().allreduce_each(std::span<ExactSum>(totals[0]), Sum{});
    return {totals[0][0].value(), totals[0][1].value()};
  }

  Context& context_;
  const Options& options_;
  Model& model_;
  double total_rows_;
  Dense basis_;
  Matrix<float> rows_;  // This rank's blocks of the sample, framed.
  double bound_ = 0;
};
}  // namespace

void train(Context& context, RealMatrixView rows, const maps::Sample& sample,
           const Options& options, Result& result) {
  result.model = {options.nodes, maps::frame_of(context, rows, sample)};
  Trainer trainer(context, rows, sample, options, result.model);
  State state = context.checkpoint().has("mapping") ? State() : trainer.start();
  std::optional<Expectation> now;
  result.converged = repeat(context, state, {options.max_iterations, "mapping"},
                            [&](State& current, const Progress&) {
                              const Expectation before =
                                  now ? *std::exchange(now, {}) : trainer.expect(current);
                              State next = trainer.maximize(current, before);
                              now = trainer.expect(next);
                              const double gain = now->objective - before.objective;
                              // Only rounding can lower the objective.
                              if (!(gain > 0)) return Verdict::stop;
                              next.trace = std::move(current.trace);
                              next.trace.push_back(now->objective);
                              current = std::move(next);
                              return gain < options.tolerance ? Verdict::stop : Verdict::go_on;
                            })
                         .converged;
  trainer.adopt(state);
  result.iterations = state.trace.size();
  result.trace = std::move(state.trace);
}
}  // namespace whorl::gtm
