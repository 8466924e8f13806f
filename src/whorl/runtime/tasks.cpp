#include "whorl/runtime/tasks.hpp"

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "whorl/core/buffer.hpp"

namespace whorl {
namespace {
using Results = std::map<std::size_t, Bytes>;

/// What a rank tells the others at each meeting.
struct Status {
  std::size_t wanted = 0;
  std::size_t first_failed = SIZE_MAX;
  std::size_t taken = 0;  ///< Only the root knows.
};

/// One rank's threads. They work on while the calling thread talks to the other ranks.
class Crew {
 public:
  Crew(const Context& context, const Tasks& tasks)
      : context_(context), tasks_(tasks), foreman_([this] {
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

  void give(const std::vector<std::size_t>& tasks) {
    const std::scoped_lock lock(mutex_);
    backlog_.insert(backlog_.end(), tasks.begin(), tasks.end());
    unfinished_ += tasks.size();
    has_work_.notify_all();
  }

  /// Waits until the next meeting. Ranks keep to one pace, as MPI spins while it waits.
  Results collect(Status& status) {
    using namespace std::chrono_literals;
    std::unique_lock lock(mutex_);
    const bool is_alone = context_.cluster().size() == 1;
    has_results_.wait_for(lock, is_alone ? 50ms : 4ms,
                          [&] { return is_alone && backlog_.empty() && !results_.empty(); });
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
  void serve(std::size_t thread) {
    std::unique_lock lock(mutex_);
    while (true) {
      has_work_.wait(lock, [&] { return is_dismissed_ || !backlog_.empty(); });
      if (is_dismissed_) return;
      const std::size_t task = backlog_.front();
      backlog_.pop_front();
      lock.unlock();
      try {
        Bytes result = tasks_.work(task, thread);
        context_.memory().relax();
        lock.lock();
        results_[task] = std::move(result);
      } catch (...) {
        if (!lock) lock.lock();
        if (task < first_failed_) failure_ = std::current_exception();
        first_failed_ = std::min(first_failed_, task);
      }
      --unfinished_;
      if (backlog_.empty()) has_results_.notify_one();
    }
  }

  const Context& context_;
  const Tasks& tasks_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_results_;
  std::deque<std::size_t> backlog_;
  std::size_t unfinished_ = 0;
  Results results_;
  std::size_t first_failed_ = SIZE_MAX;
  std::exception_ptr failure_;
  bool is_dismissed_ = false;
  Threads::Unaided caller_;
  std::thread foreman_;
};

/// The results that have been taken, for a checkpoint. Only the root has their bytes.
class Log {
 public:
  explicit Log(const Context& context) : context_(context) {}

  void add(std::span<const std::byte> result) {
    append(to_bytes(std::uint64_t{result.size()}));
    append(result);
  }

  void replay(const Tasks& tasks) const {
    std::span<const std::byte> rest(bytes_.data(), size_);
    for (std::size_t task = 0; !rest.empty(); ++task) {
      const auto length = from_bytes<std::uint64_t>(rest);
      rest = rest.subspan(sizeof length);
      if (length > rest.size()) throw Error("the checkpoint's results are cut short");
      tasks.take(task, std::exchange(rest, rest.subspan(length)).first(length));
      context_.memory().relax();
    }
  }

  void save(StateWriter& writer) const {
    writer.write(size_);
    writer.rows = {bytes_.data(), size_};
  }
  void restore(StateReader& reader) {
    size_ = reader.read<std::size_t>();
    if (!context_.cluster().is_root()) size_ = 0;
    bytes_ = Buffer<std::byte>(size_, context_.memory());
    reader.fetch_rows(0, bytes_);
  }

 private:
  void append(std::span<const std::byte> more) {
    bytes_.grow_to(size_ + more.size(), context_.memory());
    std::ranges::copy(more, bytes_.data() + size_);
    size_ += more.size();
  }

  const Context& context_;
  Buffer<std::byte> bytes_;
  std::size_t size_ = 0;
};

void send_to_root(Cluster& cluster, Results finished, Results& on_root) {
  if (cluster.is_root()) on_root.merge(finished);
  std::vector<Bytes> parcels(cluster.size());
  if (!finished.empty()) parcels.front() = to_bytes(finished);
  for (const Bytes& parcel : cluster.exchange(std::move(parcels))) {
    if (!parcel.empty()) on_root.merge(from_bytes<Results>(parcel));
  }
}

/// Deals the tasks from `next` up to `end` round the ranks that want some, and returns this one's.
std::vector<std::size_t> deal(std::vector<Status> ranks, std::size_t own_rank, std::size_t& next,
                              std::size_t end) {
  std::vector<std::size_t> own;
  for (bool has_dealt = true; std::exchange(has_dealt, false);) {
    for (std::size_t rank = 0; rank < ranks.size() && next < end; ++rank) {
      if (ranks[rank].wanted == 0) continue;
      --ranks[rank].wanted;
      if (rank == own_rank) own.push_back(next);
      ++next;
      has_dealt = true;
    }
  }
  return own;
}
}  // namespace

void run_tasks(Context& context, const Tasks& tasks) {
  Cluster& cluster = context.cluster();
  Checkpoint& checkpoint = context.checkpoint();
  std::size_t count = tasks.count;
  std::size_t taken = 0;
  Log log(context);
  const auto kept = checkpoint.keep(checkpoint.unused_name(tasks.phase), count, taken, log);
  if (count != tasks.count)
    throw Error("the checkpoint belongs to a run of " + std::to_string(count) + " tasks");
  cluster.together([&] { log.replay(tasks); });

  // Results wait in memory for a slow task before them, so the others may run only so far ahead.
  const std::size_t lead = 256 * cluster.allreduce(context.threads().count(), Sum{});
  Crew crew(context, tasks);
  std::vector statuses = cluster.allgather(Status{context.threads().count()});
  Results waiting;
  std::size_t end = count;
  for (std::size_t next = taken; taken < end;) {
    crew.give(deal(statuses, cluster.rank(), next, std::min(end, taken + lead)));
    Status status;
    send_to_root(cluster, crew.collect(status), waiting);
    cluster.together([&] {
      for (status.taken = taken; const auto result = waiting.extract(status.taken);
           ++status.taken) {
        tasks.take(status.taken, result.mapped());
        if (checkpoint.is_on()) log.add(result.mapped());
      }
    });
    statuses = cluster.allgather(status);
    for (const Status& other : statuses) end = std::min(end, other.first_failed);
    const std::size_t before = std::exchange(taken, statuses.front().taken);
    if (taken > before) checkpoint.count_step(taken - before);
    context.report({tasks.phase, "tasks", static_cast<double>(taken), static_cast<double>(count)});
    context.stop_if_asked();
  }
  checkpoint.save();
  cluster.together([&] { crew.rethrow_if_failed_at(end); });
  kept.freeze();
}
}  // namespace whorl
