#include "whorl/elastic/submission.hpp"

#include "whorl/core/text_bytes.hpp"
#include "whorl/core/version.hpp"

namespace whorl::elastic {
namespace {
[[noreturn]] void throw_failure(const Answer& answer) {
  if (answer.is("cancelled")) throw Error("the job was cancelled");
  if (answer.is("failed") && answer.text(2) == "input") throw InputError(answer.text(1));
  if (answer.is("failed") && answer.text(2) == "usage") throw UsageError(answer.text(1));
  throw Error(fmt::format("{}: {}; what is done stays in the queue, for the same command",
                          answer.is("failed") ? "the job has failed" : "no worker can do the job",
                          answer.text(1)));
}
}  // namespace

Submission::Submission(const std::string& queue, std::string store, std::size_t shards,
                       Observer& observer)
    : observer_(observer),
      queue_(queue,
             [&observer](const std::string& cause, std::size_t tries) {
               if (tries == 5) observer.warning(cause + "; trying on");
             }),
      root_(std::move(store)),
      shards_(shards) {
  Store::check(root_);
}

void Submission::post(const Call& call, std::string title, const Memory& memory) {
  title_ = std::move(title);
  call_ = pack(call, memory);
  const Bytes shards = to_bytes(shards_);
  call_.record.insert(call_.record.begin(), shards.begin(), shards.end());
  enter();
}

// The job is entered first, so that whoever attaches can finish a broken upload or delete it.
void Submission::enter() {
  const std::string name = new_name();
  const std::string digest = fmt::format("{} {}", version(), Blob::of(call_.record).name());
  subject_.job =
      queue_.ask("enter", {name}, digest, title_, version(), as_text(call_.record)).text(0);
  if (subject_.job != name && !std::exchange(has_attached_, true))
    observer_.note(fmt::format("attaching to job {}, which is in the queue already", subject_.job));
  store().make_folder();
  for (const auto& [blob, contents] : call_.inputs) {
    if (!store().has(blob)) store().put(blob, contents);
  }
  queue_.ask("open", subject_);
}

void Submission::withdraw() {
  if (subject_.job.empty()) return;
  queue_.ask("remove", subject_, false);
  store().remove_all();
}

std::vector<std::pair<std::string, std::size_t>> Submission::counts() {
  const Answer found = queue_.ask("counts", subject_);
  std::vector<std::pair<std::string, std::size_t>> all;
  for (const char* const name :
       {"tasks", "tasks_on_known_data", "tasks_on_cached_data", "lost_tasks", "duplicated_tasks"})
    all.emplace_back(name, found.number(all.size()));
  return all;
}

Bytes Submission::merged(Context& context, const Round& round, const Merge& /*merge*/) {
  ++subject_.round;
  return await(context, round, round.tasks, true);
}

void Submission::gather(Context& context, const Round& round, Audience /*audience*/,
                        const Take& take) {
  ++subject_.round;
  for (std::size_t task = 0; task < round.tasks; ++task) {
    take(task, await(context, round, task, false));
    context.memory().relax();
  }
}

Bytes Submission::await(Context& context, const Round& round, std::size_t task, bool is_merge) {
  while (true) {
    const Answer answer = queue_.ask("look", subject_, task, is_merge);
    if (answer.is("result")) {
      if (auto result = store().redeem(answer.text(1))) return std::move(*result);
      queue_.ask("revoke", subject_, task, is_merge, answer.text(1));
    } else if (answer.is("wait")) {
      context.report(round.progress(answer.number(2)));
      watch_workers(answer.number(3));
      queue_.wait_after(answer);
    } else if (answer.is("gone")) {
      observer_.warning("the queue no longer has the job, so it is submitted anew");
      store().remove_all();
      enter();
    } else {
      throw_failure(answer);
    }
  }
}

void Submission::watch_workers(std::size_t count) {
  if (!std::exchange(lacks_workers_, count == 0) && count == 0)
    observer_.note("no worker is serving the queue; waiting for one (see whorl worker --help)");
}
}  // namespace whorl::elastic
