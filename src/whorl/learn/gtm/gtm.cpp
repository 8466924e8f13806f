#include "whorl/learn/gtm/gtm.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "whorl/core/words.hpp"
#include "whorl/learn/gtm/posterior.hpp"
#include "whorl/learn/gtm/trainer.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/runtime/fingerprint.hpp"

namespace whorl::gtm {
namespace {
bool has_up_to(Grid grid, std::size_t most) {
  return std::min(grid.across, grid.up) >= 2 && std::max(grid.across, grid.up) <= most &&
         grid.size() <= most;
}

void identify(Context& context, RealMatrixView rows, const Options& options) {
  context.checkpoint().identify(
      {{"the analysis", "gtm"},
       {"the data", fingerprint(context, rows)},
       {"grid", fmt::format("{}x{}", options.nodes.across, options.nodes.up)},
       {"bases", fmt::format("{}x{}", options.bases.across, options.bases.up)},
       {"width", fmt::to_string(options.width)},
       {"lambda", fmt::to_string(options.lambda)},
       {"max-iter", fmt::to_string(options.max_iterations)},
       {"tol", fmt::to_string(options.tolerance)},
       {"sample", fmt::to_string(options.sample)},
       {"seed", fmt::to_string(options.seed)}});
}
}  // namespace

Grid Grid::from(std::string_view text, std::string_view setting) {
  const auto number = [&](std::string_view digits) {
    std::size_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc{} || end != digits.end())
      throw UsageError(
          fmt::format("{} takes two sizes such as 20x20, not {}", setting, shown(text)));
    return value;
  };
  const std::size_t mark = text.find_first_of("xX,");
  return {number(text.substr(0, mark)),
          number(text.substr(mark == std::string_view::npos ? 0 : mark + 1))};
}

std::array<double, 2> Grid::point(std::size_t index) const {
  const auto along = [](std::size_t step, std::size_t steps) {
    return (2 * static_cast<double>(step) - static_cast<double>(steps - 1)) /
           static_cast<double>(steps - 1);
  };
  return {along(index / up, across), along(index % up, up)};
}

void check(const Options& options) {
  if (!has_up_to(options.nodes, max_nodes))
    throw UsageError(fmt::format("the grid must be from 2x2 to {} nodes", grouped(max_nodes)));
  if (!has_up_to(options.bases, max_bases))
    throw UsageError(fmt::format("the bases must be from 2x2 to {}", grouped(max_bases)));
  if (!(options.width >= 0.01 && options.width <= 100))
    throw UsageError("the width must be from 0.01 to 100");
  if (!(options.lambda >= 0 && options.lambda <= 1e12))
    throw UsageError("lambda must be from 0 to 1e12");
  if (!(options.tolerance >= 0)) throw UsageError("the tolerance can't be negative");
  if (options.sample == 1) throw UsageError("a sample needs two rows or more");
}

void Model::check(std::size_t columns) const {
  const auto is_near = [](double value) { return std::abs(value) <= 1e12; };
  if (!has_up_to(nodes, max_nodes) || centers.rows() != nodes.size() ||
      centers.columns() != frame.mean.size() || !frame.is_sound() ||
      weights.columns() != centers.columns() || weights.rows() == 0 ||
      weights.rows() > max_bases + 1 || !std::ranges::all_of(weights.values(), is_near) ||
      !(variance >= 1e-12 && variance <= 1e12) || !std::ranges::all_of(centers.values(), is_near)) {
    throw InputError("its map makes no sense");
  }
  if (columns != centers.columns()) throw InputError("the rows lack the model's columns");
}

Projection project(const Context& context, const Model& model, RealMatrixView rows) {
  model.check(rows.columns());
  const Mixture mixture(context, model);
  const Memory& memory = context.memory();
  Projection found{
      {rows.rows(), 2, memory}, {rows.rows(), 2, memory}, Buffer<double>(rows.rows(), memory)};
  const double units = static_cast<double>(rows.columns()) * std::log(model.frame.scale);
  const auto project_some = [&](Range some, std::size_t) {
    if (context.is_asked_to_stop()) return;
    context.report(
        {"placing", "rows", static_cast<double>(some.begin), static_cast<double>(rows.rows())});
    Matrix<float> framed(some.size(), rows.columns());
    for (std::size_t at = 0; at < some.size(); ++at)
      model.frame.apply(rows, some.begin + at, framed.row(at));
    std::vector<Posterior> posteriors(some.size());
    if (Gpu* gpu = context.gpu()) {
      find_posteriors(*gpu, mixture, framed.view(), posteriors, {}, 1);
    } else {
      find_posteriors(mixture, framed.view(), posteriors, {});
    }
    for (std::size_t row = some.begin; const Posterior& posterior : posteriors) {
      std::ranges::transform(posterior.mean, found.means.row(row).begin(),
                             [](float value) { return std::clamp(value, -1.F, 1.F); });
      std::ranges::copy(model.nodes.point(posterior.mode), found.modes.row(row).begin());
      found.log_likelihoods[row++] = posterior.log_likelihood(mixture) - units;
    }
  };
  if (context.gpu() == nullptr) {
    context.threads().for_ranges(rows.rows(), block_rows, project_some);
    return found;
  }
  const std::size_t step = 64 * rows.rows_per_task();
  for (std::size_t first = 0; first < rows.rows(); first += step, memory.relax())
    project_some({first, std::min(rows.rows(), first + step)}, 0);
  return found;
}

Result fit(Context& context, RealMatrixView rows, const Options& options) {
  check(options);
  const maps::Sample sample(context.cluster(), rows.rows(), options.sample, options.seed);
  if (sample.total_rows < 2)
    throw InputError("a map needs two rows, not " + counted(sample.total_rows, "sample"));
  if (context.checkpoint().is_on()) identify(context, rows, options);
  Result result;
  train(context, rows, sample, options, result);
  context.cluster().together([&] { result.rows = project(context, result.model, rows); });
  context.stop_if_asked();
  ExactSum total;
  context.memory().for_runs(rows.rows(), [&](Range run) {
    total += std::span<const double>(result.rows.log_likelihoods).subspan(run.begin, run.size());
  });
  result.log_likelihood =
      context.cluster().allreduce(total, Sum{}).value() / static_cast<double>(sample.total_rows);
  return result;
}
}  // namespace whorl::gtm
