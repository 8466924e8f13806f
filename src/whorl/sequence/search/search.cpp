#include "whorl/sequence/search/search.hpp"

#include <fmt/format.h>

#include "whorl/core/words.hpp"
#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/fingerprint.hpp"
#include "whorl/sequence/search/ranking.hpp"
#include "whorl/sequence/search/tiles.hpp"

namespace whorl::search {
namespace {
using sequence::Nucleotides;

void check_lengths(const Rules& rules, const Nucleotides& queries) {
  const std::size_t most = 1'000'000'000 / static_cast<std::size_t>(rules.costs.match);
  for (std::size_t query = 0; query < queries.records(); ++query) {
    if (const std::size_t letters = queries.range_of(query).size(); letters > most) {
      throw InputError(
          fmt::format("the query {} has {} letters, and with these scores the limit is {}",
                      shown(queries.id(query)), letters, most));
    }
  }
}

/// The filters are not among them: they act on what the tasks give.
void identify(Context& context, const Rules& rules, const Nucleotides& queries,
              const Nucleotides& database) {
  if (!context.checkpoint().is_on()) return;
  const Costs& costs = rules.costs;
  context.checkpoint().identify(
      {{"the analysis", "search"},
       {"the queries", fingerprint(context, queries)},
       {"the database", fingerprint(context, database)},
       {"the task", std::array{"megablast", "blastn", "blastn-short"}.at(
                        static_cast<std::size_t>(rules.options.task))},
       {"the strand",
        std::array{"both", "plus", "minus"}.at(static_cast<std::size_t>(rules.options.strand))},
       {"the E-value", fmt::format("{}", rules.sought_evalue)},
       {"DUST", rules.dust ? "on" : "off"},
       {"the word size", std::to_string(rules.word_size)},
       {"the scores", fmt::format("{}/-{} with gaps of {}/{}", costs.match, costs.mismatch,
                                  costs.gap_open, costs.gap_extend)},
       {"the output",
        rules.options.wants_blocks ? "with aligned letters" : "without aligned letters"}},
      true);
}

/// Counts the queries that could have no hits.
class Unseeded {
 public:
  void add(std::size_t query, Seedability seedability) {
    Group& group = groups_.at(static_cast<std::size_t>(seedability));
    if (group.count++ == 0) group.first = query;
  }

  void warn(Observer& observer, const Nucleotides& queries, std::size_t word_size) const {
    const auto say = [&](Seedability seedability, const std::string& why) {
      const Group& group = groups_.at(static_cast<std::size_t>(seedability));
      if (group.count == 0) return;
      observer.warning(
          fmt::format("the query {}{} can have no hits: {}", shown(queries.id(group.first)),
                      group.count > 1 ? " and " + counted(group.count - 1, "other") : "", why));
    };
    say(Seedability::too_short, fmt::format("a seed needs {} plain bases in a row", word_size));
    say(Seedability::masked, "DUST masks every seed as of low complexity; try --dust no");
  }

 private:
  struct Group {
    std::size_t count = 0;
    std::size_t first = 0;
  };
  std::array<Group, 3> groups_;
};

}  // namespace

Summary run(Context& context, const Nucleotides& queries, const Nucleotides& database,
            const Options& options, const std::function<void(const QueryHits&)>& take) {
  if (options.task == Task::blastp) throw UsageError("blastp needs proteins, not DNA");
  const Rules rules(options);
  if (database.records() == 0) throw InputError("the database has no sequence");
  check_lengths(rules, queries);
  identify(context, rules, queries, database);
  Strands strands{queries, database};
  context.cluster().together(
      [&] { strands.query = with_reverse_complement(queries, context.memory()); });
  Tiles tiles(context, rules, strands, cut_into_batches(queries, database.letters()));

  Ranking ranking(rules, strands, context.memory());
  Summary summary;
  Funnel funnel;
  Unseeded unseeded;
  std::vector<Seedability> seedability;  // Of the queries that are not finished.
  const auto gather = [&](std::size_t task, std::span<const std::byte> result) {
    const auto harvest = from_bytes<Harvest>(result);
    funnel.add(harvest.funnel, {});
    ranking.add(harvest.alignments, harvest.blocks);
    seedability.resize(std::max(seedability.size(), harvest.seedability.size()));
    for (std::size_t index = 0; index < harvest.seedability.size(); ++index)
      seedability[index] = std::max(seedability[index], harvest.seedability[index]);
    const Range letters = tiles.letters_of(task);
    const Range own{queries.record_at(letters.begin), queries.record_at(letters.end)};
    if (!tiles.ends_its_batch(task) || own.size() == 0) return;
    ranking.finish(own, [&](const QueryHits& found) {
      summary.hits += found.hits.size();
      summary.queries_with_hits += found.hits.empty() ? 0 : 1;
      unseeded.add(found.query, seedability[found.query - own.begin]);
      take(found);
    });
    seedability.clear();
  };
  run_tasks(context, {tiles.tasks(),
                      [&](std::size_t task, std::size_t thread) {
                        return to_bytes(tiles.search(task, thread));
                      },
                      gather, "searching"});
  unseeded.warn(context.observer(), queries, rules.word_size);
  funnel.describe(seed_graph({}), summary);
  return summary;
}
}  // namespace whorl::search
