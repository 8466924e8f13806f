#pragma once
#include "cli/run.hpp"
#include "whorl/elastic/submission.hpp"

namespace whorl::cli {
/// Returns analysis(). With --queue it first hands the workers the `call`, which must be the same.
/// The job stays in the queue until the run has finished, unless it never can.
template <class Analysis>
auto on_workers(Run& run, const std::string& title, const elastic::Call& call,
                const Analysis& analysis) {
  elastic::Submission* const submission = run.submission();
  if (submission == nullptr) return analysis();
  submission->post(call, title, run.context().memory());
  run.say(fmt::format("job {} goes on even if this command ends; whorl jobs can cancel it",
                      submission->job()));
  try {
    return analysis();
  } catch (const InputError&) {
    submission->withdraw();
    throw;
  } catch (const UsageError&) {
    submission->withdraw();
    throw;
  }
}
}  // namespace whorl::cli
