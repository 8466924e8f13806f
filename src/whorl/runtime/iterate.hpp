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
  std::string_view phase =
      "iterating";  ///< What the Observer is told, and the name in a checkpoint.
};

struct Outcome {
  std::size_t iterations = 0;
  bool converged = false;  ///< The job said stop, before or at max_iterations.
};

/// The loop under every iterative job: calls `Verdict advance(Model&, const Progress&)` until it
/// says stop. All that one iteration leaves to the next must be in the model, or be a cache.
///
/// If the run has a checkpoint, the loop saves the model there as Checkpoint::keep says, and goes
/// on from a stored one. `advance` may call Context::stop_if_asked before it changes the model.
template <class Model, std::invocable<Model&, const Progress&> Advance>
Outcome repeat(Context& context, Model& model, const Schedule& schedule, const Advance& advance) {
  Checkpoint& checkpoint = context.checkpoint();
  Outcome outcome;
  std::size_t limit = schedule.max_iterations;
  const auto kept = checkpoint.keep(checkpoint.unused_name(schedule.phase), limit,
                                    outcome.iterations, outcome.converged, model);
  if (limit != schedule.max_iterations) {
    throw Error("the checkpoint belongs to a run of at most " + std::to_string(limit) +
                " iterations");
  }
  while (!outcome.converged && outcome.iterations < schedule.max_iterations) {
    context.stop_if_asked();
    const Progress progress{schedule.phase, "iterations", static_cast<double>(outcome.iterations),
                            static_cast<double>(schedule.max_iterations), /*may_end_sooner=*/true};
    context.report(progress);
    outcome.converged = advance(model, progress) == Verdict::stop;
    ++outcome.iterations;
    checkpoint.count_step();
  }
  // What follows, such as writing the result, may yet fail.
  checkpoint.save();
  kept.freeze();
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
  using Result = typename Job::Result;
  return repeat(
      context, model, schedule, [&](typename Job::Model& current, const Progress& progress) {
        if constexpr (requires { job.prepare(std::as_const(current)); }) {
          job.prepare(std::as_const(current));
        }
        const Blocks& blocks = job.blocks();
        auto results = map_blocks<Result>(context, blocks, [&](const Block& block, Result& result) {
          if (context.is_asked_to_stop()) return;
          context.report(progress.plus(block.index, blocks.size()));
          job.map(std::as_const(current), block, result);
        });
        context.stop_if_asked();
        return job.collect(std::move(results), current);
      });
}
}  // namespace whorl
