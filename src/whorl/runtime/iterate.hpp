#pragma once
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include "whorl/runtime/map_blocks.hpp"

namespace whorl {
enum class Verdict : std::uint8_t { go_on, stop };

struct Schedule {
  std::size_t max_iterations = 0;
  std::string_view phase = "iterating";  ///< What the Observer is told.
};

struct Outcome {
  std::size_t iterations = 0;
  bool converged = false;  ///< The job said stop, before or at max_iterations.
};

/// The loop under every iterative job: calls `Verdict advance(Model&)` until it says stop.
/// All that one iteration leaves to the next must be in the model, or be a cache.
template <class Model, std::invocable<Model&> Advance>
Outcome repeat(Context& context, Model& model, const Schedule& schedule, const Advance& advance) {
  Outcome outcome;
  while (!outcome.converged && outcome.iterations < schedule.max_iterations) {
    outcome.converged = advance(model) == Verdict::stop;
    context.observer().progress(schedule.phase, ++outcome.iterations, schedule.max_iterations);
  }
  return outcome;
}

/// A job of the form "map, then a collective".
///
/// - `map(model, block, result)` is a step. It adds to the table `result` a pure function of the
///   model and the block's data. Steps run at the same time and in any order.
/// - `collect(result, model)` gets this rank's results, combined. It calls the collectives that it
///   needs, updates the model, and returns the same verdict on every rank.
/// - `prepare(model)`, if there is one, runs on every rank before each round of steps.
///
/// Whatever else a job keeps is a cache: a new job with the same model goes on to the same bytes.
template <class Job>
concept IterativeJob = requires(Job& job, typename Job::Model& model, const Block& block,
                                typename Job::Result& result) {
  { job.blocks() } -> std::convertible_to<const Blocks&>;
  job.map(std::as_const(model), block, result);
  { job.collect(std::move(result), model) } -> std::same_as<Verdict>;
};

/// Collective. Advances `model` until the job says stop.
template <IterativeJob Job>
Outcome iterate(Context& context, Job& job, typename Job::Model& model, const Schedule& schedule) {
  using Result = Job::Result;
  return repeat(context, model, schedule, [&](Job::Model& current) {
    if constexpr (requires { job.prepare(std::as_const(current)); }) {
      job.prepare(std::as_const(current));
    }
    const auto step = [&](const Block& block, Result& result) {
      job.map(std::as_const(current), block, result);
    };
    return job.collect(map_blocks<Result>(context, job.blocks(), step), current);
  });
}
}  // namespace whorl
