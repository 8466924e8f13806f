#include "whorl/elastic/shift.hpp"

namespace whorl::elastic {
namespace {
using Clock = std::chrono::steady_clock;

std::int64_t milliseconds_since(Clock::time_point start) {
  return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start).count();
}

/// The server holds a round's results in its memory, and all merges.
std::size_t most_bytes_in_queue(std::size_t tasks) {
  return std::min<std::size_t>(64 << 10, (std::size_t{128} << 20) / (tasks + 1));
}
}  // namespace

/// A result that was committed is no longer there.
struct Shift::Lost : std::exception {};

Bytes Shift::merged(Context& context, const Round& round, const Merge& merge) {
  ++subject_.round;
  while (true) {
    try {
      return redeem(work_on(context, round, merge), round.tasks, /*is_merge=*/true,
                    /*is_for_all=*/true);
    } catch (const Lost&) {
      continue;
    }
  }
}

void Shift::gather(Context& context, const Round& round, Audience audience, const Take& take) {
  ++subject_.round;
  for (std::size_t task = 0; task < round.tasks;) {
    try {
      work_on(context, round, nullptr);
      if (audience == Audience::submitter) return;
      for (; task < round.tasks; ++task)
        take(task, redeem(ticket_of(task), task, /*is_merge=*/false, /*is_for_all=*/true));
    } catch (const Lost&) {
      continue;
    }
  }
}

std::string Shift::work_on(Context& context, const Round& round, const Merge& merge) {
  std::string ticket;
  std::atomic<bool> has_failed = false;
  const auto serve = [&](std::size_t lane, std::size_t thread) {
    try {
      Answer answer;
      while ((answer = claim(context, round, merge != nullptr, has_failed)).is("task")) {
        do_task(round, merge, answer.number(1), thread);
        context.memory().relax();
      }
      if (lane == 0 && answer.is("result")) ticket = answer.text(1);
    } catch (...) {
      has_failed = true;
      throw;
    }
  };
  round.is_for_one_thread ? context.threads().for_each(context.threads().count(), serve)
                          : serve(0, 0);
  return ticket;
}

Answer Shift::claim(const Context& context, const Round& round, bool merges,
                    const std::atomic<bool>& has_failed) {
  const std::scoped_lock lock(claiming_);
  for (const auto start = Clock::now(); !has_failed;) {
    if (context.is_asked_to_stop()) throw Interrupted("the worker was stopped", 0);
    Answer answer =
        equipment_.claims.ask("claim", subject_, round.tasks, merges, round.data,
                              equipment_.heartbeat.lease().count(), milliseconds_since(start));
    if (answer.is("task") || answer.is("result")) return answer;
    if (!answer.is("wait")) throw Interrupted("the job is over", 0);
    equipment_.claims.wait_after(answer);
  }
  return {};
}

void Shift::do_task(const Round& round, const Merge& merge, std::size_t task,
                    std::size_t thread) try {
  const auto lease = equipment_.heartbeat.hold(subject_.round, task);
  const auto start = Clock::now();
  const bool is_merge = task >= round.tasks;
  const bool was_cached = !is_merge && round.holds && round.holds(task);
  std::vector<std::string> spent_tickets;
  const auto result_of = [&](std::size_t part) {
    return redeem(spent_tickets.emplace_back(ticket_of(part)), part, /*is_merge=*/false,
                  /*is_for_all=*/false);
  };
  const std::string ticket = store_.ticket_for(
      is_merge ? merge(result_of) : round.work(task, thread), most_bytes_in_queue(round.tasks));
  const bool is_kept = equipment_.commits
                           .ask("commit", subject_, task, round.tasks, merge != nullptr, ticket,
                                milliseconds_since(start), round.data, was_cached)
                           .is("kept");
  if (is_kept) {
    ++equipment_.tasks_done;
  } else {
    spent_tickets = {ticket};
  }
  for (const std::string& spent : spent_tickets) {
    if (const auto blob = Store::blob_in(spent)) store_.remove(*blob);
  }
} catch (...) {
  equipment_.commits.ask("release", subject_, task);
  throw;
}

std::string Shift::ticket_of(std::size_t task) {
  const Answer answer = equipment_.commits.ask("look", subject_, task, false);
  if (!answer.is("result")) throw Lost();
  return answer.text(1);
}

Bytes Shift::redeem(const std::string& ticket, std::size_t task, bool is_merge, bool is_for_all) {
  if (const auto blob = Store::blob_in(ticket); blob && is_for_all) {
    if (const auto copy = equipment_.cache.fetch(store_, *blob, {}))
      return {copy->bytes.begin(), copy->bytes.end()};
  } else if (auto result = store_.redeem(ticket)) {
    return std::move(*result);
  }
  equipment_.commits.ask("revoke", subject_, task, is_merge, ticket);
  throw Lost();
}
}  // namespace whorl::elastic
