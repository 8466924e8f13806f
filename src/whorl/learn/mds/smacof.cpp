#include "whorl/learn/mds/smacof.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/core/random.hpp"
#include "whorl/learn/eigenvectors.hpp"
#include "whorl/learn/mds/landmarks.hpp"
#include "whorl/runtime/iterate.hpp"

namespace whorl::mds {
namespace {
double sum_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double dot(const Matrix<double>& one, const Matrix<double>& other) {
  return std::inner_product(one.values().begin(), one.values().end(), other.values().begin(), 0.0);
}

void add(Matrix<double>& to, double factor, const Matrix<double>& from) {
  for (std::size_t at = 0; at < to.values().size(); ++at)
    to.values()[at] += factor * from.values()[at];
}

Matrix<double> centered(MatrixView<const double> values) {
  Matrix<double> result(values);
  for (std::size_t dim = 0; dim < result.rows(); ++dim) {
    const double mean = sum_of(result.row(dim)) / static_cast<double>(result.columns());
    for (double& value : result.row(dim)) value -= mean;
  }
  return result;
}

struct State {
  void save(StateWriter& writer) const {
    writer.write(positions);
    writer.write(trace);
  }
  void restore(StateReader& reader) {
    positions = reader.read<Matrix<double>>();
    trace = reader.read<std::vector<double>>();
  }

  Matrix<double> positions;
  std::vector<double> trace;
};
}  // namespace

Smacof::Smacof(Context& context, Pairs& pairs, const Options& options, Weighting weighting,
               const std::function<std::string(std::size_t)>& name_of)
    : context_(context),
      pairs_(pairs),
      options_(options),
      weighting_(weighting),
      degrees_(degrees(Weighting::equal)),
      squares_(degrees(Weighting::squares)) {
  const auto points = static_cast<double>(pairs.points);
  const double known = sum_of(degrees_.values());
  has_gaps_ = known < points * (points - 1);
  is_plain_ = weighting == Weighting::equal && !has_gaps_;
  mean_square_ = sum_of(squares_.values()) / std::max(known, 1.0);
  total_square_ = sum_of(squares_.values()) / 2;
  if (weighting != Weighting::equal) {
    degrees_ = degrees(weighting);
    total_square_ =
        pairs.pass(Job::forces, weighting, Matrix<double>(2, pairs.points).view(), 0).stress;
  }
  if (mean_square_ == 0) total_square_ = 0;
  const auto lone = std::ranges::find(degrees_.values(), 0);
  if (lone != degrees_.values().end())
    throw InputError(fmt::format("row {} has no distance to any other that is fitted",
                                 name_of(lone - degrees_.values().begin())));
}

Matrix<double> Smacof::degrees(Weighting weighting) {
  return pairs_.pass(Job::degrees, weighting, Matrix<double>(1, pairs_.points).view(), 0).of_points;
}

Matrix<double> Smacof::classical_start() {
  // The squares are their mean plus a rest, which is 0 where none is known.
  const Matrix<double> counts = degrees(Weighting::equal);
  double products = 0;
  const auto multiply = [&](MatrixView<const double> given) {
    context_.report({"starting", "passes", products++});
    const Matrix<double> vectors = centered(given);
    Matrix<double> image =
        pairs_.pass(Job::product, Weighting::squares, vectors.view(), mean_square_).of_points;
    for (std::size_t dim = 0; dim < image.rows(); ++dim) {
      for (std::size_t point = 0; point < image.columns(); ++point) {
        const double rest = squares_.values()[point] - mean_square_ * counts.values()[point];
        image.row(dim)[point] =
            (image.row(dim)[point] + (mean_square_ - rest) * vectors.row(dim)[point]) / 2;
      }
    }
    return centered(image.view());
  };
  auto [values, positions] =
      leading_eigenvectors(pairs_.points, options_.dims, pairs_.is_double ? 1e-11 : 1e-5, multiply);
  for (std::size_t dim = 0; dim < positions.rows(); ++dim) {
    const double length = values[dim] > (pairs_.is_double ? 1e-13 : 1e-7) * values[0]
                              ? std::sqrt(std::max(values[dim], 0.0))
                              : 0;
    for (double& value : positions.row(dim)) value *= length;
  }
  return std::move(positions);
}

Matrix<double> Smacof::usual_start() {
  Matrix<double> classical = classical_start();
  Matrix<double> by_paths =
      has_gaps_ ? start_by_paths(context_, pairs_, options_.dims) : Matrix<double>();
  return by_paths.rows() > 0 && rescale(by_paths) < rescale(classical) ? std::move(by_paths)
                                                                       : std::move(classical);
}

Matrix<double> Smacof::random_start() {
  Matrix<double> positions(options_.dims, pairs_.points);
  RandomStream random(Random(options_.seed).bits(1, 0));
  for (double& value : positions.values()) value = random.uniform();
  rescale(positions);
  return positions;
}

/// A step ends in the same place from a start of any size, but rounds least from one that fits.
/// Unless the pairs are plain, it returns the stress.
double Smacof::rescale(Matrix<double>& positions) {
  const auto stretch = [&](double factor) {
    for (double& value : positions.values()) value *= factor;
  };
  positions = centered(positions.view());
  const double square = 2 * dot(positions, positions) / static_cast<double>(pairs_.points);
  if (square > 0) stretch(std::sqrt(mean_square_) / std::sqrt(square));
  if (is_plain_) return 0;
  // The stress is a parabola in the size.
  const auto [forces, stress] = pairs_.pass(Job::forces, weighting_, positions.view(), 0);
  const double slope = dot(forces, positions);
  const double curvature = total_square_ - stress - 2 * slope;
  if (!(curvature > 0 && curvature + slope > 0)) return stress;
  stretch(1 + slope / curvature);
  return stress - slope * slope / curvature;
}

/// By conjugate gradients, each step of which lowers the majorizing function, and so the stress.
Matrix<double> Smacof::solve(Matrix<double> forces) {
  const auto conditioned = [&](const Matrix<double>& residual) {
    Matrix<double> result(residual.view());
    for (std::size_t dim = 0; dim < result.rows(); ++dim)
      std::ranges::transform(result.row(dim), degrees_.values(), result.row(dim).begin(),
                             std::divides());
    return result;
  };
  Matrix<double> shift(forces.rows(), forces.columns());
  Matrix<double> residual = centered(forces.view());
  Matrix<double> direction = conditioned(residual);
  double norm = dot(residual, direction);
  const double enough = norm * (pairs_.is_double ? 1e-16 : 1e-4);
  for (int step = 0;
       step < (pairs_.is_double ? 200 : 30) && norm > std::max(enough, 1e-24 * total_square_);
       ++step) {
    const Matrix<double> image =
        pairs_.pass(Job::product, weighting_, direction.view(), 0).of_points;
    const double curvature = dot(direction, image);
    if (!(curvature > 0)) break;
    add(shift, norm / curvature, direction);
    add(residual, -norm / curvature, image);
    Matrix<double> next = conditioned(residual);
    const double before = std::exchange(norm, dot(residual, next));
    add(next, norm / before, direction);
    direction = std::move(next);
  }
  return shift;
}

/// The Guttman transform, written as a correction so that little cancels near the end.
Matrix<double> Smacof::moved(const Matrix<double>& positions, const Matrix<double>& forces) {
  Matrix<double> next(positions.view());
  if (is_plain_) {
    add(next, 1 / static_cast<double>(pairs_.points), forces);
  } else {
    add(next, 1, solve(Matrix<double>(forces.view())));
  }
  return centered(next.view());
}

/// All distances start short by their root mean square, so the longest take their places first.
void Smacof::anneal(Matrix<double>& positions) {
  constexpr std::size_t steps = 200;
  repeat(context_, positions, {steps, "annealing"},
         [&](Matrix<double>& current, const Progress& progress) {
           const double shift = std::sqrt(mean_square_) * std::pow(0.98, progress.done);
           current = moved(current,
                           pairs_.pass(Job::forces, weighting_, current.view(), shift).of_points);
           return Verdict::go_on;
         });
}

Matrix<double> Smacof::run(const std::function<Matrix<double>()>& start, Result& result) {
  const Checkpoint& checkpoint = context_.checkpoint();
  State state;
  if (!checkpoint.has("annealing") && !checkpoint.has("scaling")) {
    state.positions = start();
    if (options_.max_iterations > 0) rescale(state.positions);
  }
  if (options_.anneals) anneal(state.positions);
  std::optional<Pairs::Sums> now;
  const auto measure = [&](const Matrix<double>& positions) {
    return pairs_.pass(Job::forces, weighting_, positions.view(), 0);
  };
  const auto normalized = [&](double stress) {
    return total_square_ > 0 ? stress / total_square_ : 0;
  };
  result.converged =
      repeat(
          context_, state, {options_.max_iterations, "scaling"},
          [&](State& current, const Progress&) {
            const Pairs::Sums before = now ? *std::exchange(now, {}) : measure(current.positions);
            Matrix<double> next = moved(current.positions, before.of_points);
            Pairs::Sums after = measure(next);
            const double gain = before.stress - after.stress;
            // Only rounding can raise the stress.
            if (!current.trace.empty() && gain <= 0) return Verdict::stop;
            const double scale =
                is_plain_ ? static_cast<double>(pairs_.points) * dot(next, next) : total_square_;
            current.positions = std::move(next);
            current.trace.push_back(normalized(after.stress));
            now = std::move(after);
            return current.trace.size() > 1 && gain < options_.tolerance * scale ? Verdict::stop
                                                                                 : Verdict::go_on;
          })
          .converged;
  result.stress = now ? now->stress : measure(state.positions).stress;
  result.normalized_stress = normalized(result.stress);
  result.iterations = state.trace.size();
  result.trace = std::move(state.trace);
  return std::move(state.positions);
}
}  // namespace whorl::mds
