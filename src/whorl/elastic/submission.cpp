#include "whorl/elastic/submission.hpp"

#include "whorl/core/text_bytes.hpp"
#include "whorl/core/version.hpp"
#include "whorl/core/words.hpp"

namespace whorl::elastic {
namespace {
[[noreturn]] void throw_failure(const Answer& answer) {
  if (answer.is("cancelled")) throw Error("the job was cancelled");
  if (answer.is("failed") && answer.text(2) == "input") throw InputError(answer.text(1));
  throw Error(fmt::format("{}: {}; what is done stays in the queue, for the same command",
                          answer.is("failed") ? "the job has failed" : "no worker can do the job",
                          answer.text(1)));
}
}  // namespace

Submission::Submission(const std::string& queue, std::string store, std::size_t shards,
                       Observer& observer)
    : observer_(observer),
      queue_(queue,
             [&observer](const std::string& cause, bool is_worth_telling) {
               if (is_worth_telling) observer.warning(cause + "; trying on");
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
  const auto enter_as = [&](const std::string& digest) {
    const Answer answer =
        queue_.ask("enter", {name}, digest, title_, version(), as_text(call_.record));
    subject_.job = answer.text(0);
    const bool was_opened = answer.number(1) == 1;
    return !was_opened || store().has_job();
  };
  // An equal job whose data is in another store is left alone.
  for (std::string digest = fmt::format("{} {}", version(), Blob::of(call_.record).name());
       !enter_as(digest); digest += " beside " + subject_.job) {
    observer_.note(
        fmt::format("job {} is the same, but its data is not in this store", subject_.job));
  }
  if (subject_.job != name && !std::exchange(has_attached_, true))
    observer_.note(fmt::format("attaching to job {}, which is in the queue already", subject_.job));
  open();
}

void Submission::open() {
  store().add_job();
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
      explain_waiting(answer.number(3), answer.text(4));
      queue_.wait_after(answer);
    } else if (answer.is("unopened")) {
      open();
    } else if (answer.is("gone")) {
      observer_.warning("the queue no longer has the job, so it is submitted anew");
      store().remove_all();
      enter();
    } else {
      throw_failure(answer);
    }
  }
}

void Submission::explain_waiting(std::size_t workers, const std::string& job_in_turn) {
  if (std::exchange(job_in_turn_, job_in_turn) != job_in_turn && job_in_turn != subject_.job)
    observer_.note(fmt::format("waiting behind job {} (see whorl jobs)", shown(job_in_turn)));
  if (!std::exchange(lacks_workers_, workers == 0) && workers == 0)
    observer_.note("no worker is serving the queue; waiting for one (see whorl worker --help)");
}
}  // namespace whorl::elastic
