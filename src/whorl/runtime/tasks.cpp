#include "whorl/runtime/tasks.hpp"

#include <fmt/format.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "whorl/core/hash.hpp"
#include "whorl/runtime/journal.hpp"
#include "whorl/runtime/pool.hpp"

namespace whorl {
namespace {
/// Inputs or results.
using ByTask = std::map<std::size_t, Bytes>;

/// Tasks or a TaskStream.
struct Job {
  std::size_t count = SIZE_MAX;
  std::function<std::optional<Bytes>()> feed;
  std::function<Bytes(std::size_t, std::span<const std::byte>, std::size_t)> work;
  std::function<void(std::size_t, std::span<const std::byte>)> take;
  std::string_view phase;
  std::function<Progress()> progress;
  /// Results wait in memory for a slow task before them, so the others may run only so far ahead.
  std::size_t lead_per_thread = 0;
  bool is_pinned = false;
  std::function<void()> meet;
};

/// What a rank tells the others at each meeting.
struct Status {
  std::size_t wanted = 0;
  std::size_t first_failed = SIZE_MAX;
  // Only the root knows the rest.
  std::size_t taken = 0;
  std::size_t fed = 0;
  std::size_t count = SIZE_MAX;
};

/// One rank's threads. They work on while the calling thread talks to the other ranks.
class Crew {
 public:
  Crew(const Context& context, const Job& job)
      : context_(context), job_(job), foreman_([this] {
          context_.threads().for_each(context_.threads().count(),
                                      [this](std::size_t, std::size_t thread) { serve(thread); });
        }) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() {
    std::unique_lock lock(mutex_);
    is_dismissed_ = true;
    lock.unlock();
    has_work_.notify_all();
    foreman_.join();
  }

  void give(ByTask inputs) {
    const std::scoped_lock lock(mutex_);
    unfinished_ += inputs.size();
    backlog_.merge(inputs);
    has_work_.notify_all();
  }

  /// Waits until the next meeting. Ranks keep to one pace, as MPI spins while it waits.
  ByTask collect(Status& status) {
    using namespace std::chrono_literals;
    std::unique_lock lock(mutex_);
    const bool is_alone = context_.cluster().size() == 1;
    has_results_.wait_for(lock, is_alone ? 50ms : 4ms,
                          [&] { return is_alone && runs_low() && !results_.empty(); });
    // Enough to last until the meeting after next.
    const std::size_t stock = 2 * (context_.threads().count() + results_.size());
    status = {stock - std::min(stock, unfinished_), first_failed_};
    return std::exchange(results_, {});
  }

  void rethrow_if_failed_at(std::size_t task) {
    const std::scoped_lock lock(mutex_);
    if (first_failed_ == task) std::rethrow_exception(failure_);
  }

 private:
  [[nodiscard]] bool runs_low() const { return backlog_.size() < context_.threads().count(); }

  void serve(std::size_t thread) {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [&] { return is_dismissed_ || !backlog_.empty(); });
      if (is_dismissed_) return;
      const auto input = backlog_.extract(backlog_.begin());
      const std::size_t task = input.key();
      lock.unlock();
      try {
        Bytes result = job_.work(task, input.mapped(), thread);
        context_.memory().relax();
        lock.lock();
        results_[task] = std::move(result);
      } catch (...) {
        if (!lock) lock.lock();
        if (task < first_failed_) failure_ = std::current_exception();
        first_failed_ = std::min(first_failed_, task);
      }
      --unfinished_;
      if (runs_low()) has_results_.notify_one();
    }
  }

  const Context& context_;
  const Job& job_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_results_;
  ByTask backlog_;
  std::size_t unfinished_ = 0;
  ByTask results_;
  std::size_t first_failed_ = SIZE_MAX;
  std::exception_ptr failure_;
  bool is_dismissed_ = false;
  Threads::Unaided caller_;
  std::thread foreman_;
};

/// Collective. Sends each rank its part, and returns what came here.
ByTask exchange(Cluster& cluster, std::vector<ByTask> parts) {
  ByTask arrived = std::exchange(parts[cluster.rank()], {});
  std::vector<Bytes> parcels;
  for (const ByTask& part : parts) parcels.push_back(part.empty() ? Bytes() : to_bytes(part));
  for (const Bytes& parcel : cluster.exchange(std::move(parcels))) {
    if (!parcel.empty()) arrived.merge(from_bytes<ByTask>(parcel));
  }
  return arrived;
}

/// Feeds the inputs, takes the results and keeps the journal. It has work only on the root.
class Desk {
 public:
  Desk(Context& context, const Job& job) : context_(context), job_(job), count_(job.count) {}

  /// Takes a few more of the first `saved` results again, as far as they are whole. Returns whether
  /// that is done.
  bool resume(const std::string& name, std::size_t saved) {
    const std::string& folder = context_.checkpoint().folder();
    if (folder.empty()) return true;
    if (taken_ == 0) journal.open(folder, name);
    for (const std::size_t pause = taken_ + 16; taken_ < saved; ++taken_) {
      if (taken_ == pause) return false;
      const auto entry = journal.read();
      if (!entry) {
        context_.observer().warning(
            fmt::format("{} is damaged; going on from step {}", journal.path(), taken_));
        break;
      }
      feed_until(taken_ + 1);
      if (context_.is_asked_to_stop() && job_.feed) break;
      if (count_ == taken_ || pop_input_sum() != entry->input_sum) {
        throw InputError(
            fmt::format("the checkpoint in {} belongs to another run: the input differs at step "
                        "{}; delete it, or name another folder",
                        folder, taken_ + 1));
      }
      inputs.clear();
      job_.take(taken_, entry->result);
      context_.memory().relax();
    }
    return true;
  }

  void feed_until(std::size_t end) {
    if (!job_.feed) fed_ = count_;
    for (; fed_ < std::min(end, count_); ++fed_) {
      std::optional<Bytes> input = job_.feed();
      if (!input) {
        count_ = fed_;
        return;
      }
      if (context_.checkpoint().is_on()) input_sums_.push_back(hash_of(*input));
      inputs[fed_] = std::move(*input);
    }
  }

  void take(ByTask results) {
    waiting_.merge(results);
    for (; const auto result = waiting_.extract(taken_); ++taken_) {
      job_.take(taken_, result.mapped());
      if (context_.checkpoint().is_on()) journal.add(pop_input_sum(), result.mapped());
    }
  }

  [[nodiscard]] Status tell(Status status) const {
    return {status.wanted, status.first_failed, taken_, fed_, count_};
  }

  ByTask inputs;  ///< Fed, and not yet dealt.
  detail::Journal journal;

 private:
  std::uint64_t pop_input_sum() {
    if (!job_.feed) return 0;
    const std::uint64_t sum = input_sums_.front();
    input_sums_.pop_front();
    return sum;
  }

  Context& context_;
  const Job& job_;
  std::size_t count_;
  std::size_t fed_ = 0;
  std::size_t taken_ = 0;
  std::deque<std::uint64_t> input_sums_;
  ByTask waiting_;
};

/// Deals the tasks from `next` up to `end` round the ranks that want some.
std::vector<ByTask> deal(std::vector<Status> ranks, ByTask& inputs, std::size_t& next,
                         std::size_t end) {
  std::vector<ByTask> hands(ranks.size());
  for (bool has_dealt = true; std::exchange(has_dealt, false);) {
    for (std::size_t rank = 0; rank < ranks.size() && next < end; ++rank) {
      if (ranks[rank].wanted == 0) continue;
      --ranks[rank].wanted;
      const auto input = inputs.extract(next);
      hands[rank][next++] = input ? std::move(input.mapped()) : Bytes();
      has_dealt = true;
    }
  }
  return hands;
}

std::vector<ByTask> deal_in_turn(std::size_t ranks, std::size_t& next, std::size_t end) {
  std::vector<ByTask> hands(ranks);
  for (; next < end; ++next) hands[next % ranks][next] = {};
  return hands;
}

void run_job(Context& context, const Job& job) {
  Cluster& cluster = context.cluster();
  Checkpoint& checkpoint = context.checkpoint();
  const auto on_root = [&](const auto& work) {
    cluster.together([&] {
      if (cluster.is_root()) work();
    });
  };
  std::size_t count = job.count;
  std::size_t taken = 0;
  Desk desk(context, job);
  const std::string name = checkpoint.unused_name(job.phase);
  const auto kept = checkpoint.keep(name, count, taken, desk.journal);
  if (count != job.count)
    throw Error("the checkpoint belongs to a run of " + std::to_string(count) + " tasks");
  for (bool is_done = false; !is_done; cluster.broadcast(is_done)) {
    on_root([&] { is_done = desk.resume(name, taken); });
    if (job.meet) job.meet();
  }
  context.stop_if_asked();
  std::vector statuses = cluster.allgather(desk.tell({context.threads().count()}));
  checkpoint.take_back(taken - statuses.front().taken);
  taken = statuses.front().taken;

  const std::size_t lead =
      job.lead_per_thread * cluster.allreduce(context.threads().count(), Sum{});
  Crew crew(context, job);
  std::size_t end = count;
  for (std::size_t next = taken; taken < end;) {
    const std::size_t limit = std::min(end, taken + lead);
    std::size_t wanted = 0;
    for (const Status& other : statuses) wanted += other.wanted;
    on_root([&] {
      const std::size_t stock = std::min(limit, next + wanted);
      // Alone, the threads needn't wait for the rest of a slow feed.
      for (; cluster.size() == 1 && job.feed && next < stock; ++next) {
        desk.feed_until(next + 1);
        if (desk.inputs.empty()) break;
        crew.give(std::exchange(desk.inputs, {}));
      }
      desk.feed_until(stock);
    });
    Status status = desk.tell({});
    cluster.broadcast(status);
    std::vector hands = job.is_pinned
                            ? deal_in_turn(cluster.size(), next, limit)
                            : deal(statuses, desk.inputs, next, std::min(limit, status.fed));
    if (job.feed && !cluster.is_root()) hands.assign(cluster.size(), {});
    crew.give(job.feed ? exchange(cluster, std::move(hands)) : std::move(hands[cluster.rank()]));

    std::vector<ByTask> results(cluster.size());
    if (taken < next) results.front() = crew.collect(status);
    ByTask arrived = exchange(cluster, std::move(results));
    on_root([&] { desk.take(std::move(arrived)); });
    if (job.meet) job.meet();
    statuses = cluster.allgather(desk.tell(status));
    for (const Status& other : statuses) end = std::min({end, other.first_failed, other.count});
    const std::size_t before = std::exchange(taken, statuses.front().taken);
    if (taken > before) checkpoint.count_step(taken - before);
    context.report(job.progress ? job.progress()
                                : Progress{job.phase, "tasks", static_cast<double>(taken),
                                           job.feed ? 0 : static_cast<double>(count)});
    context.stop_if_asked();
  }
  checkpoint.save();
  cluster.together([&] { crew.rethrow_if_failed_at(end); });
  kept.freeze();
}
}  // namespace

void run_tasks(Context& context, const Tasks& tasks) {
  if (Pool* const pool = context.pool()) {
    const auto progress = [&](std::size_t done) {
      return Progress{tasks.phase, "tasks", static_cast<double>(done),
                      static_cast<double>(tasks.count)};
    };
    return pool->gather(context, {tasks.count, tasks.work, progress, /*is_for_one_thread=*/true},
                        Pool::Audience::submitter, tasks.take);
  }
  run_job(context, {.count = tasks.count,
                    .work = [&](std::size_t task, std::span<const std::byte> /*input*/,
                                std::size_t thread) { return tasks.work(task, thread); },
                    .take = tasks.take,
                    .phase = tasks.phase,
                    .lead_per_thread = 256,
                    .is_pinned = tasks.is_pinned,
                    .meet = tasks.meet});
}

void run_stream(Context& context, const TaskStream& stream) {
  run_job(context, {.feed = stream.feed,
                    .work = [&](std::size_t /*task*/, std::span<const std::byte> input,
                                std::size_t thread) { return stream.work(input, thread); },
                    .take = [&](std::size_t /*task*/,
                                std::span<const std::byte> result) { stream.take(result); },
                    .phase = stream.phase,
                    .progress = stream.progress,
                    .lead_per_thread = 8,
                    .meet = stream.meet});
}
}  // namespace whorl
