#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/on_workers.hpp"
#include "whorl/io/pair_tables.hpp"
#include "whorl/io/sequence_files.hpp"
#include "whorl/report/pairwise_page.hpp"

namespace whorl::cli {
namespace {
using sequence::Residues;

struct Arguments {
  std::string queries;
  std::string targets;
  std::string mode = "local";
  std::string distances;
  bool wants_cigars = false;
  pairwise::Options pairwise;
  CommonOptions common;
};

pairwise::Options options_of(const Arguments& arguments) {
  if (arguments.queries == "-" && arguments.targets == "-")
    throw UsageError("only one of A and B can be standard input");
  if (!arguments.distances.empty() && !arguments.targets.empty())
    throw UsageError("--distances is for all pairs within one file; leave out B");
  pairwise::Options options = arguments.pairwise;
  options.mode = pairwise::mode_named(arguments.mode);
  if (!arguments.distances.empty()) options.detail = pairwise::Detail::identity;
  if (arguments.wants_cigars) options.detail = pairwise::Detail::cigar;
  pairwise::check(options);
  return options;
}

void run_pairwise(Cluster& cluster, const Arguments& arguments) {
  const pairwise::Options options = options_of(arguments);
  Run run(cluster, arguments.common);
  Context& context = run.context();
  OutputFile& output = run.open_table("pairs", arguments.common.output, true);
  OutputFile* const matrix =
      arguments.distances.empty() ? nullptr : &run.open_table("distances", arguments.distances);
  run.protect(arguments.queries);
  run.protect(arguments.targets);
  const auto queries = io::read_sequences<Residues>(context, arguments.queries);
  std::optional<Residues> targets;
  if (!arguments.targets.empty())
    targets = io::read_sequences<Residues>(context, arguments.targets);
  if (!targets && queries.records() == 1 && cluster.is_root())
    context.observer().warning(Run::title_of(arguments.queries) +
                               " has just one sequence, so there are no pairs");

  run.start_computing();
  io::PairTable table(queries, targets.value_or(queries), arguments.wants_cigars);
  io::TableWriter writer(context, output, table.columns());
  std::optional<io::Distances> distances;
  if (matrix != nullptr) distances.emplace(context, queries);
  report::PairwisePage page(queries, targets.value_or(queries),
                            options.detail != pairwise::Detail::score);
  const auto take = [&](std::span<const pairwise::Pair> pairs) {
    table.add(pairs);
    writer.append(table.columns());
    table.clear();
    if (distances) distances->add(pairs);
    if (run.wants_report()) page.add(pairs);
  };
  const elastic::PairwiseCall call{
      queries.parts(), targets ? std::optional(targets->parts()) : std::nullopt, options};
  const pairwise::Summary summary =
      on_workers(run, "pairwise " + Run::title_of(arguments.queries), call,
                 [&] { return pairwise::run(context, queries, targets, options, take); });

  run.start_writing();
  writer.finish();
  if (distances) distances->write(context, *matrix);
  if (run.wants_report()) {
    const std::string title = fmt::format(
        "Pairwise {} alignment of {}{}", arguments.mode, Run::title_of(arguments.queries),
        targets ? " with " + Run::title_of(arguments.targets) : "");
    run.write_report([&] { return page.finish(title, summary); });
  }
  run.finish(
      {{"pairs", whole(summary.pairs)},
       {"cells", summary.cells},
       {"mode", arguments.mode},
       {"scores", summary.scores},
       {"gap_open", std::int64_t{summary.gap_open}},
       {"gap_extend", std::int64_t{summary.gap_extend}}},
      fmt::format("{}, {}, scored by {} with gaps of {} + {} L", counted(summary.pairs, "pair"),
                  arguments.mode, summary.scores, summary.gap_open, summary.gap_extend));
}
}  // namespace

Command::Action declare_pairwise(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  pairwise::Options& scores = arguments->pairwise;
  options
      .text("A", "FILE", arguments->queries,
            "DNA or proteins in FASTA (plain, .gz or .zst); - is standard input")
      .required();
  options.text("B", "FILE", arguments->targets,
               "What each of A is aligned with; default: the later ones of A");
  options.choice("--mode", arguments->mode, {"local", "global", "semiglobal"},
                 "Default local; semiglobal has free end gaps");
  options.flag("--cigar", arguments->wants_cigars, "Add each alignment's ends, identity and CIGAR");
  options.text("--distances", "FILE", arguments->distances,
               "Write the square matrix of 1 - identity; best with global or semiglobal");
  options.group("Scores (defaults for DNA, proteins)");
  options.text("--matrix", "NAME", scores.matrix,
               "BLOSUM45, 50, 62 (default), 80 or 90, or PAM30, 70 or 250");
  options.integer("--match", scores.match, 1, 100, "For DNA: the score of a match (2)");
  options.integer("--mismatch", scores.mismatch, 0, 100, "For DNA: the cost of a mismatch (3)");
  options.integer("--gap-open", scores.gap_open, 0, 1000, "The cost of a gap (5, 11)");
  options.integer("--gap-extend", scores.gap_extend, 0, 1000,
                  "And of each letter in it, the first too (2, 1)");
  options.common(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.workers(arguments->common, /*iterates=*/false);
  options.example(
      "  whorl pairwise proteins.fa known.fa --cigar -o pairs.tsv\n"
      "  whorl pairwise 16s.fa --mode semiglobal -o pairs.parquet --distances distances.csv");
  return [arguments](Cluster& cluster) { run_pairwise(cluster, *arguments); };
}
}  // namespace whorl::cli
