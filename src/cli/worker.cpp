#include "whorl/elastic/worker.hpp"

#include "cli/commands.hpp"
#include "whorl/core/words.hpp"
#include "whorl/elastic/queue.hpp"
#include "whorl/elastic/store.hpp"
#include "whorl/report/terminal.hpp"

namespace whorl::cli {
namespace {
constexpr const char* queue_help = "redis://HOST:PORT; a password may be in REDISCLI_AUTH";
constexpr const char* store_help = "A shared folder, or one in an object store, for the jobs' data";

void require_no_ranks(const Cluster& cluster) {
  if (cluster.size() > 1) throw UsageError("workers need no mpirun; start one on each host");
}

std::string list_of_jobs(elastic::Queue& queue) {
  constexpr std::size_t fields = 5;
  const elastic::Answer found = queue.ask("list", {});
  std::string text = fmt::format("{}, {}\n", counted(found.words.size() / fields, "job"),
                                 counted(found.number(0), "worker"));
  for (std::size_t at = 1; at < found.words.size(); at += fields)
    text += fmt::format("{}  {:9}  {} s old, {} done  {}\n", found.text(at), found.text(at + 3),
                        grouped(found.number(at + 2)), counted(found.number(at + 4), "task"),
                        shown(found.text(at + 1)));
  return text;
}
}  // namespace

Command::Action declare_worker(Options& options) {
  const auto worker = std::make_shared<elastic::WorkerOptions>();
  const auto is_quiet = std::make_shared<bool>();
  options.text("--queue", "URL", worker->queue, queue_help).required();
  options.text("--store", "DIR_OR_URL", worker->store, store_help).required();
  options.real("--lease", worker->lease_seconds, 0.1,
               "Seconds after which a silent worker's tasks go to others (default 30)");
  options.text("--cache", "DIR", worker->cache,
               "A local folder for copies, which a host's workers share (default: in $TMPDIR)");
  options.size("--cache-size", worker->cache_bytes, "Its budget (default 10G)");
  options.size("--memory", worker->memory_bytes, "Budget, such as 2G (default: the host's)");
  options.count("-t,--threads", worker->threads, 1, "Default: all cores");
  options.flag("-q,--quiet", *is_quiet, "Only warnings");
  options.example(
      "  whorl worker --queue redis://head:6379 --store s3://lab/whorl\n"
      "  whorl kmeans cells.parquet -k 500 -o clusters.csv --queue redis://head:6379 --store "
      "s3://lab/whorl");
  return [worker, is_quiet](Cluster& cluster) {
    require_no_ranks(cluster);
    if (worker->lease_seconds > 86400) throw UsageError("--lease may be a day at most");
    if (worker->threads > Threads::max_count)
      throw UsageError(fmt::format("--threads may be {} at most", Threads::max_count));
    report::Terminal terminal(*is_quiet);
    elastic::serve(*worker, {[&](const std::string& line) { terminal.status(line); },
                             [&](const std::string& line) { terminal.warning(line); }});
  };
}

Command::Action declare_jobs(Options& options) {
  const auto common = std::make_shared<CommonOptions>();
  const auto cancelled = std::make_shared<std::string>();
  options.text("--queue", "URL", common->queue, queue_help).required();
  options.text("--store", "DIR_OR_URL", common->store, store_help);
  options.text("--cancel", "JOB", *cancelled, "Delete this job, and its data").needs("--store");
  options.example(
      "  whorl jobs --queue redis://head:6379\n"
      "  whorl jobs --queue redis://head:6379 --store s3://lab/whorl --cancel 3f9a0c41d27be815");
  return [common, cancelled](Cluster& cluster) {
    require_no_ranks(cluster);
    elastic::Queue queue(common->queue, [](const std::string& cause, bool) { throw Error(cause); });
    if (!cancelled->empty()) {
      const elastic::Store store(common->store, *cancelled);
      const bool was_queued = queue.ask("remove", {*cancelled}, true).is("removed");
      if (!store.has_job() && !was_queued)
        throw Error("neither the queue nor the store has a job " + *cancelled);
      if (!store.has_job())
        report::Terminal(false).warning(
            "none of its data is in that store; to delete it, name the right one");
      store.remove_all();
    }
    OutputFile output(cluster, "");
    output.write(list_of_jobs(queue));
    OutputFile::commit(cluster, {&output});
  };
}
}  // namespace whorl::cli
