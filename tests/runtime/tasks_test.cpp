#include "whorl/runtime/tasks.hpp"

#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "support/failure.hpp"
#include "support/world.hpp"
#include "whorl/runtime/outbox.hpp"

namespace whorl::test {
namespace {
Bytes result_of(std::size_t task) { return Bytes(task * task % 50, static_cast<std::byte>(task)); }

/// Checks what it is given, and counts the work.
class Job {
 public:
  void run(
      Context& context, std::size_t count,
      const std::function<void(std::size_t)>& before = [](std::size_t) {}) {
    std::vector<std::atomic<int>> users(context.threads().count());
    const auto work = [&](std::size_t task, std::size_t thread) {
      before(task);
      EXPECT_EQ(users.at(thread)++, 0);
      ++own_work;
      --users.at(thread);
      return result_of(task);
    };
    run_tasks(context, {count, work, [&](std::size_t task, std::span<const std::byte> result) {
                          EXPECT_EQ(task, taken_++);
                          EXPECT_TRUE(std::ranges::equal(result, result_of(task)));
                        }});
  }
  [[nodiscard]] std::size_t work() const { return world().allreduce(own_work.load(), Sum{}); }
  [[nodiscard]] std::size_t taken() const { return world().allreduce(taken_, Sum{}); }

  std::atomic<std::size_t> own_work = 0;

 private:
  std::size_t taken_ = 0;
};

TEST(Tasks, ResultsAreRegroupedForPinnedTasks) {
  Context context(world(), {.threads = 2});
  Outbox outbox(world());
  std::map<std::size_t, Bytes> own;
  run_tasks(context, {.count = 300,
                      .work = [](std::size_t task, std::size_t) { return result_of(task); },
                      .take =
                          [&](std::size_t task, std::span<const std::byte> result) {
                            outbox.add(task % world().size(), to_bytes(task), result);
                          },
                      .meet =
                          [&] {
                            outbox.deliver([&](std::span<const std::byte> message) {
                              own[from_bytes<std::size_t>(message)].assign(message.begin() + 8,
                                                                           message.end());
                            });
                          }});
  EXPECT_EQ(world().allreduce(own.size(), Sum{}), 300);
  run_tasks(context, {.count = 300,
                      .work = [&](std::size_t task, std::size_t) { return own.at(task); },
                      .take =
                          [](std::size_t task, std::span<const std::byte> result) {
                            EXPECT_TRUE(std::ranges::equal(result, result_of(task)));
                          },
                      .is_pinned = true});
}

TEST(Tasks, TakingAResultMayUseTheThreads) {
  Context context(world(), {.threads = 2});
  std::atomic<std::size_t> calls = 0;
  run_tasks(context, {100, [](std::size_t task, std::size_t) { return result_of(task); },
                      [&](std::size_t, std::span<const std::byte>) {
                        context.threads().for_each(5, [&](std::size_t, std::size_t) { ++calls; });
                      }});
  EXPECT_EQ(world().allreduce(calls.load(), Sum{}), 500);
}

TEST(Tasks, EachIsDoneOnceAndTakenInOrder) {
  for (const std::size_t threads : {1, 3}) {
    Context context(world(), {.threads = threads});
    for (const std::size_t count : {0, 1, 2, 7, 5000}) {
      Job job;
      job.run(context, count);
      EXPECT_EQ(job.work(), count);
      EXPECT_EQ(job.taken(), count);
    }
  }
}

TEST(Tasks, ASlowRankGetsFewer) {
  if (world().size() == 1) GTEST_SKIP() << "it takes several ranks";
  Context context(world(), {.threads = 1});
  Job job;
  job.run(context, 400, [](std::size_t) {
    if (world().rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(300));
  });
  EXPECT_LT(world().allgather(job.own_work.load())[1], 200 / world().size());
}

TEST(Tasks, TheFirstFailureIsEveryonesAfterAllBeforeIt) {
  Context context(world(), {.threads = 3});
  Job job;
  const auto fail_late = [](std::size_t task) {
    if (task == 40) std::this_thread::sleep_for(std::chrono::milliseconds(30));
    if (task >= 40) throw InputError("at " + std::to_string(task) + ".");
  };
  EXPECT_THAT([&] { job.run(context, 1'000'000, fail_late); }, fails_with<InputError>("at 40."));
  EXPECT_EQ(job.taken(), 40);
  const Tasks unwanted{9, [](std::size_t, std::size_t) { return Bytes(); },
                       [](std::size_t, auto) { throw Error("no room"); }};
  EXPECT_THAT([&] { run_tasks(context, unwanted); }, fails_with<Error>("no room"));
}

TEST(Tasks, AStoppedRunResumesWithoutItsWork) {
  std::string folder = testing::TempDir() + "whorl-tasks-" + std::to_string(getpid());
  world().broadcast(folder);
  constexpr std::size_t count = 20'000;
  {
    std::atomic<bool> wants_stop = false;
    Context context(world(), {.threads = 2, .checkpoint = {folder}, .wants_stop = [&] {
                                return wants_stop.load();
                              }});
    const auto stop_later = [&](std::size_t task) {
      if (task >= 5000) wants_stop = true;
    };
    EXPECT_THROW(Job().run(context, count, stop_later), Interrupted);
  }
  for (const bool was_finished : {false, true}) {
    Context context(world(), {.threads = 1, .checkpoint = {folder}});
    const std::size_t resumed = context.checkpoint().resumed_steps();
    EXPECT_TRUE(was_finished ? resumed == count : 0 < resumed && resumed < count) << resumed;
    Job job;
    job.run(context, count);
    EXPECT_EQ(job.work(), count - resumed);
    EXPECT_EQ(job.taken(), count);
  }
  {
    Context context(world(), {.checkpoint = {folder}});
    EXPECT_THAT([&] { Job().run(context, 5); }, fails_with<Error>("a run of 20000 tasks"));
  }
  if (world().is_root()) std::filesystem::remove_all(folder);
}

/// Feeds numbers from `first` on, checks that their results come in order, and returns the work
/// done.
std::size_t stream(Context& context, std::size_t count, std::size_t first = 0) {
  std::size_t fed = 0;
  std::size_t taken = 0;
  std::atomic<std::size_t> work = 0;
  run_stream(context, {[&]() -> std::optional<Bytes> {
                         EXPECT_LE(fed - taken, 8 * world().size() * context.threads().count());
                         return fed < count ? std::optional(to_bytes(first + fed++)) : std::nullopt;
                       },
                       [&](std::span<const std::byte> input, std::size_t) {
                         ++work;
                         return result_of(from_bytes<std::size_t>(input));
                       },
                       [&](std::span<const std::byte> result) {
                         EXPECT_TRUE(std::ranges::equal(result, result_of(first + taken++)));
                       }});
  EXPECT_EQ(world().allreduce(taken, Sum{}), count);
  return world().allreduce(work.load(), Sum{});
}

TEST(TaskStream, EachInputIsDoneOnceAndTakenInOrder) {
  Context context(world(), {.threads = 2});
  for (const std::size_t count : {0, 1, 2, 7, 500}) EXPECT_EQ(stream(context, count), count);
  const TaskStream broken{[]() -> std::optional<Bytes> { throw InputError("cut off"); }};
  EXPECT_THAT([&] { run_stream(context, broken); }, fails_with<InputError>("cut off"));
}

TEST(TaskStream, ResumesAsFarAsItsInputsAndJournalAgree) {
  std::string folder = testing::TempDir() + "whorl-stream-" + std::to_string(getpid());
  world().broadcast(folder);
  const auto resume = [&](std::size_t count, std::size_t first = 0) {
    Context context(world(), {.threads = 2, .checkpoint = {folder}});
    const std::size_t work = stream(context, count, first);
    EXPECT_EQ(context.checkpoint().resumed_steps() + work, count);
    return work;
  };
  EXPECT_EQ(resume(100), 100);
  EXPECT_EQ(resume(100), 0);
  EXPECT_THAT([&] { resume(100, 1); }, fails_with<InputError>("differs at step 1;"));
  EXPECT_THAT([&] { resume(60); }, fails_with<InputError>("differs at step 61;"));
  const std::string journal = folder + "/working.results";
  if (world().is_root())
    std::filesystem::resize_file(journal, std::filesystem::file_size(journal) / 2);
  EXPECT_NEAR(resume(100), 50, 5);
  EXPECT_EQ(resume(100), 0);
  if (world().is_root()) std::filesystem::remove_all(folder);
}
}  // namespace
}  // namespace whorl::test
