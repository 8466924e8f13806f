#include "whorl/elastic/worker.hpp"

#include <deque>

#include "whorl/core/text_bytes.hpp"
#include "whorl/core/version.hpp"
#include "whorl/core/words.hpp"
#include "whorl/elastic/calls.hpp"
#include "whorl/elastic/shift.hpp"
#include "whorl/runtime/stop_signals.hpp"

namespace whorl::elastic {
namespace {
constexpr int most_attempts = 3;

bool is_signalled() { return detail::StopSignals::caught() != 0; }

void stop_if_signalled() {
  if (is_signalled()) throw Interrupted("the worker was stopped", 0);
}

struct Offer {
  std::string job;
  std::string version;
  std::string record;
};

class Worker {
 public:
  Worker(const WorkerOptions& options, const WorkerLog& log)
      : options_(options),
        log_(log),
        claims_(options.queue, std::bind_front(&Worker::endure, this)),
        commits_(options.queue, [](const std::string&, bool) { stop_if_signalled(); }),
        cache_(options.cache, options.cache_bytes) {
    Store::check(options.store);
    std::ignore = widest_simd();  // It throws for a wrong WHORL_SIMD.
  }

  void serve() {
    const std::chrono::milliseconds lease(std::llround(1000 * options_.lease_seconds));
    std::optional<Heartbeat> heartbeat(std::in_place, options_.queue, name_, lease);
    log_.status("waiting for jobs");
    while (!is_signalled()) {
      const Answer answer = claims_.ask("offer", {"", name_});
      if (!answer.is("job")) {
        claims_.wait_after(answer);
        continue;
      }
      const std::string label =
          fmt::format("job {} ({})", shown(answer.text(1)), shown(answer.text(4)));
      // Not sooner, as other workers of this host may still have been at that job.
      cache_.drop_results();
      const std::size_t earlier_fetches = cache_.fetches();
      attend({answer.text(1), answer.text(2), answer.text(3)}, *heartbeat, label);
      log_.status(fmt::format("left {}, after {} and {} from the store", label,
                              counted(tasks_done_.exchange(0), "task"),
                              counted(cache_.fetches() - earlier_fetches, "file")));
    }
    heartbeat.reset();
    cache_.drop_results();
    claims_.ask("leave", {"", name_});
  }

 private:
  void endure(const std::string& cause, bool is_worth_telling) const {
    stop_if_signalled();
    if (is_worth_telling) log_.warning(cause + "; trying on");
  }

  // Bad input would fail on any worker. Other faults may be this one's own, or may pass.
  void attend(const Offer& offer, Heartbeat& heartbeat, const std::string& label) {
    const Subject subject{offer.job, name_};
    heartbeat.follow(offer.job);
    for (int attempt = 1; attempt <= most_attempts; ++attempt) {
      try {
        return work(offer, heartbeat);
      } catch (const Interrupted&) {
        return;
      } catch (const InputError& error) {
        log_.warning(fmt::format("{} has failed: {}", label, error.what()));
        return void(claims_.ask("fail", subject, error.what(), "input"));
      } catch (const std::exception& error) {
        if (is_signalled() || !claims_.ask("ending", subject).words.empty()) return;
        const bool is_last = attempt == most_attempts;
        log_.warning(fmt::format("{}: {}; {}", label, error.what(),
                                 is_last ? "leaving it to other workers" : "trying again"));
        if (is_last) {
          claims_.ask("refuse", subject, error.what());
        } else {
          std::this_thread::sleep_for(std::chrono::milliseconds(300 * attempt));
        }
      }
    }
  }

  void work(const Offer& offer, Heartbeat& heartbeat) {
    if (offer.version != version())
      throw Error(fmt::format("the job is for Whorl {}, and a worker has {}", shown(offer.version),
                              version()));
    const Subject subject{offer.job, name_};
    const Store store(options_.store, offer.job);
    if (!store.has_job())
      throw Error(store.folder() + " is missing; all must name the same --store");
    const auto record = bytes_of_text(offer.record);
    Shift shift({claims_, commits_, heartbeat, cache_, tasks_done_}, subject, store,
                from_bytes<std::size_t>(record));
    Cluster alone;
    Context context(alone, {.threads = options_.threads,
                            .memory_bytes = options_.memory_bytes,
                            .wants_stop = [&] { return is_signalled() || heartbeat.is_job_over(); },
                            .device = Device::cpu,
                            .pool = &shift});
    std::deque<Cache::Copy> inputs;
    perform(context, record.subspan(sizeof(std::size_t)), [&](const Blob& blob) {
      auto copy = cache_.fetch(store, blob, context.memory());
      if (!copy) {
        store.remove(blob);  // The next command to attach then puts it there again.
        throw Error("an input is missing or damaged in " + store.folder());
      }
      return std::span<const std::byte>(inputs.emplace_back(std::move(*copy)).bytes);
    });
    claims_.ask("finish", subject);
  }

  const WorkerOptions& options_;
  const WorkerLog& log_;
  std::string name_ = new_name();
  Queue claims_;
  Queue commits_;
  Cache cache_;
  std::atomic<std::size_t> tasks_done_ = 0;
};
}  // namespace

void serve(const WorkerOptions& options, const WorkerLog& log) {
  Worker worker(options, log);
  const detail::StopSignals signals;
  detail::StopSignals::take();
  try {
    worker.serve();
  } catch (const Interrupted&) {
    log.warning("stopped while the queue was out of reach");
  }
}
}  // namespace whorl::elastic
