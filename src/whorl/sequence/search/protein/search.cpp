#include <fmt/format.h>

#include "whorl/core/words.hpp"
#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/fingerprint.hpp"
#include "whorl/sequence/search/protein/tiles.hpp"
#include "whorl/sequence/search/shortlist.hpp"

namespace whorl::search {
namespace {
using protein::Found;
using sequence::Residues;

void check_lengths(const Residues& proteins, const Memory& memory) {
  constexpr std::size_t most = 1'000'000;
  memory.for_runs(proteins.records(), [&](Range run) {
    for (std::size_t record = run.begin; record < run.end; ++record) {
      if (const std::size_t letters = proteins.range_of(record).size(); letters > most)
        throw InputError(fmt::format("the protein {} has {} letters, and the limit is {}",
                                     shown(proteins.id(record)), grouped(letters), grouped(most)));
    }
  });
}

void identify(Context& context, const protein::Rules& rules, const Residues& queries,
              const Residues& database) {
  if (!context.checkpoint().is_on()) return;
  const Options& options = rules.options;
  const protein::Simulated& scores = rules.significance.gapped;
  context.checkpoint().identify(
      {{"the analysis", "search"},
       {"the task", "blastp"},
       {"the queries", fingerprint(context, queries)},
       {"the database", fingerprint(context, database)},
       {"the E-value", fmt::format("{}", options.evalue)},
       {"SEG", !options.seg                   ? "off"
               : options.soft_masking == true ? "soft"
                                              : "hard"},
       {"the seeding",
        fmt::format("words of {} that score {}, within {}", options.word_size.value_or(0),
                    options.word_threshold.value_or(0), options.hit_window.value_or(0))},
       {"the scores",
        fmt::format("{} with gaps of {}/{}", scores.matrix, scores.gap_open, scores.gap_extend)},
       {"the adjustment for composition", std::to_string(static_cast<int>(rules.adjustment))},
       {"the output", options.wants_blocks ? "with aligned letters" : "without aligned letters"}},
      true);
}

void warn_of_unseeded(Observer& observer, const protein::Queries& queries, std::size_t word_size) {
  std::vector<std::size_t> unseeded;
  for (std::size_t query = 0; query < queries.all.records(); ++query) {
    const Range range = queries.all.range_of(query);
    const auto letters = queries.seeded.subspan(range.begin, range.size());
    // NOLINTNEXTLINE(modernize-use-ranges): clang 14, which builds the fuzzers, has no subrange.
    if (std::search_n(letters.begin(), letters.end(), static_cast<std::ptrdiff_t>(word_size),
                      sequence::residue('X'), std::not_equal_to{}) == letters.end())
      unseeded.push_back(query);
  }
  if (unseeded.empty()) return;
  observer.warning(fmt::format(
      "the query {}{} can have no hits: a seed needs {} known and unmasked letters in a row",
      shown(queries.all.id(unseeded.front())),
      unseeded.size() > 1 ? " and " + counted(unseeded.size() - 1, "other") : "", word_size));
}

Hit hit_of(const Found& found, const List<Block>& blocks, const ScoreStatistics& statistics) {
  const auto& [begin, end] = found.box;
  const Counts& counts = found.counts;
  return {found.subject,
          {begin.query, end.query},
          {begin.subject, end.subject},
          false,
          counts.score,
          found.evalue,
          statistics.bits(counts.score),
          counts.columns,
          counts.identities,
          counts.gap_letters,
          counts.gaps,
          {blocks.begin() + found.blocks.begin, found.blocks.size()},
          found.positives,
          static_cast<Adjustment>(found.adjustment)};
}
}  // namespace

Summary run(Context& context, const Residues& queries, const Residues& database,
            const Options& options, const std::function<void(const QueryHits&)>& take) {
  if (options.task != Task::blastp) throw UsageError("proteins need the task blastp");
  const protein::Rules rules(options);
  if (database.records() == 0) throw InputError("the database has no sequence");
  check_lengths(queries, context.memory());
  check_lengths(database, context.memory());
  identify(context, rules, queries, database);
  const protein::Queries prepared(context, rules, queries, database);
  protein::Tiles tiles(context, rules, prepared, database);

  const ScoreStatistics& statistics = rules.significance.gapped.statistics;
  Summary summary;
  Funnel funnel;
  List<Found> found(context.memory());
  List<Block> blocks(context.memory());
  Shortlist shortlist(rules.options, context.memory());
  const auto finish = [&](Range batch) {
    std::ranges::stable_sort(found, {}, &Found::query);
    const Found* next = found.begin();
    for (std::size_t query = batch.begin; query < batch.end; ++query) {
      const std::size_t letters = queries.range_of(query).size();
      for (; next != found.end() && next->query == query; ++next)
        shortlist.add(hit_of(*next, blocks, statistics), letters);
      const std::span hits = shortlist.finish();
      summary.hits += hits.size();
      summary.queries_with_hits += hits.empty() ? 0 : 1;
      take({query, hits,
            SearchSpace(statistics, letters, database.letters(), database.records()).size()});
    }
    found.shorten(0);
    blocks.shorten(0);
  };
  const auto gather = [&](std::size_t task, std::span<const std::byte> result) {
    auto harvest = from_bytes<protein::Harvest>(result);
    funnel.add(harvest.funnel, {});
    for (Found& hit : harvest.found)
      hit.blocks = {hit.blocks.begin + blocks.size(), hit.blocks.end + blocks.size()};
    found.append(harvest.found);
    blocks.append(harvest.blocks);
    if (tiles.ends_its_batch(task)) finish(tiles.queries_of(task));
  };
  run_tasks(context, {tiles.tasks(),
                      [&](std::size_t task, std::size_t thread) {
                        return to_bytes(tiles.search(task, thread));
                      },
                      gather, "searching"});
  if (context.cluster().is_root())
    warn_of_unseeded(context.observer(), prepared,
                     static_cast<std::size_t>(rules.options.word_size.value_or(0)));
  funnel.describe(protein::hit_graph(nullptr), summary);
  return summary;
}
}  // namespace whorl::search
