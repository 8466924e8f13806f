#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/on_workers.hpp"
#include "whorl/io/hits/writer.hpp"
#include "whorl/report/search_page.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string query = "-";
  std::string database;
  std::string task = "megablast";
  std::string strand = "both";
  std::string topology = "auto";
  std::string dust;
  std::string seg = "no";
  std::string soft_masking;
  std::optional<int> adjustment;
  std::string outfmt;
  bool has_no_cache = false;
  search::Options search;
  CommonOptions common;
};

search::Options options_of(const Arguments& arguments, const io::HitFormat& format) {
  search::Options options = arguments.search;
  options.task = search::task_named(arguments.task);
  options.strand = search::strand_named(arguments.strand);
  options.topology = pipeline::topology_named(arguments.topology);
  if (!arguments.dust.empty()) options.dust = arguments.dust == "yes";
  options.seg = arguments.seg == "yes";
  if (!arguments.soft_masking.empty()) options.soft_masking = arguments.soft_masking == "yes";
  if (arguments.adjustment)
    options.adjustment = static_cast<search::Adjustment>(*arguments.adjustment);
  options.wants_blocks = format.needs_blocks();
  return search::settled(options);
}

Figures figures_of(const Arguments& arguments, const io::Searched& searched,
                   const search::Summary& summary) {
  Figures figures{{"hits", whole(summary.hits)},
                  {"queries", whole(searched.queries.records())},
                  {"queries_with_hits", whole(summary.queries_with_hits)},
                  {"database_records", whole(searched.database.records())},
                  {"database_letters", whole(searched.database.letters())},
                  {"task", arguments.task},
                  {"topology", arguments.topology}};
  add_stages(summary.stages, summary.cuts, figures);
  return figures;
}

elastic::Call call_of(const io::Searched& searched, const search::Options& options) {
  const auto& [queries, database] = searched;
  if (queries.dna() != nullptr)
    return elastic::SearchCall<sequence::Nucleotides>{queries.dna()->parts(),
                                                      database.dna()->parts(), options};
  return elastic::SearchCall<sequence::Residues>{queries.proteins()->parts(),
                                                 database.proteins()->parts(), options};
}

void run_search(Cluster& cluster, const Arguments& arguments) {
  if (arguments.query == "-" && arguments.database == "-")
    throw UsageError("only one of QUERY and DB can be standard input");
  const io::HitFormat format(arguments.outfmt, arguments.common.output);
  const search::Options options = options_of(arguments, format);
  Run run(cluster, arguments.common);
  Context& context = run.context();
  OutputFile& output = run.open("hits", arguments.common.output);
  run.protect(arguments.query);
  run.protect(arguments.database);
  const io::SearchJob job{
      {io::Sequences::read(context, options.task, arguments.query, {.may_be_empty = true}),
       io::Sequences::read(context, options.task, arguments.database,
                           {.is_cached = !arguments.has_no_cache})},
      options,
      arguments.database};
  const auto& [queries, database] = job.searched;

  run.start_computing();
  const auto writer = io::make_hit_writer(context, output, format, job);
  report::SearchPage page(queries, database);
  const bool shares_the_screen = output.is_terminal();
  const auto take = [&](const search::QueryHits& found) {
    if (shares_the_screen) run.clear_bar();
    writer->write(found);
    if (run.wants_report()) page.add(found);
  };
  const search::Summary summary =
      on_workers(run, "search " + Run::title_of(arguments.query), call_of(job.searched, options),
                 [&] { return job.searched.run(context, options, take); });

  run.start_writing();
  writer->finish();
  if (run.wants_report())
    run.write_report([&] {
      return page.finish(Run::title_of(arguments.query), Run::title_of(arguments.database),
                         summary);
    });
  run.finish(
      figures_of(arguments, job.searched, summary),
      fmt::format("{} for {} of {} quer{}", counted(summary.hits, "hit"), summary.queries_with_hits,
                  queries.records(), queries.records() == 1 ? "y" : "ies"));
}
}  // namespace

Command::Action declare_search(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  search::Options& search = arguments->search;
  options.text("QUERY,--query", "FILE", arguments->query,
               "FASTA (plain, .gz or .zst) or .2bit; - is standard input");
  options.text("DB,--db", "FILE", arguments->database, "The same; a packed copy is kept beside it")
      .required();
  options.choice("--task", arguments->task, {"megablast", "blastn", "blastn-short", "blastp"},
                 "Default megablast, for close relatives in DNA; blastp is for proteins");
  options.text("--outfmt", "\"N COLUMN...\"", arguments->outfmt,
               "6 tabs (default), 7 with comments, 10 commas, 0 alignments to read");
  options.group("Which hits to keep");
  options.real("--evalue", search.evalue, 0, "The largest E-value (default 10)");
  options.real("--perc-identity", search.min_identity, 0, "The least identity, in percent");
  options.real("--qcov-hsp-perc", search.min_coverage, 0,
               "The least percentage of the query that a hit covers");
  options.count("--max-target-seqs", search.max_subjects, 1,
                "The best N subjects of a query (default 500)");
  options.count("--max-hsps", search.max_hits_per_subject, 1,
                "The best N hits of a subject (default all)");
  options.group("Searching (defaults for megablast, blastn, blastp)");
  options.choice("--strand", arguments->strand, {"both", "plus", "minus"},
                 "Of the query (default both)");
  options.choice("--dust", arguments->dust, {"yes", "no"},
                 "Start no hit where a query is of low complexity (yes)");
  options.integer("--word-size", search.word_size, 2, 1000,
                  "The letters of a word that starts a hit (28, 11, 3)");
  options.integer("--reward", search.reward, 1, 30, "The score of a match (1, 2)");
  options.integer("--penalty", search.penalty, -30, -1, "The score of a mismatch (-2, -3)");
  options.integer("--gap-open", search.gap_open, 0, 1000, "The cost of a gap (0, 5, 11)");
  options.integer("--gap-extend", search.gap_extend, 0, 1000,
                  "And of each letter in it (0, 2, 1); 0 and 0 is a mismatch and half a match");
  options.choice("--topology", arguments->topology, {"auto", "unified", "separate", "mixed"},
                 "Where the pipeline has queues; it changes only the speed");
  options.flag("--no-cache", arguments->has_no_cache, "Neither read nor write a packed copy of DB");
  options.group("For blastp");
  options.text("--matrix", "NAME", search.matrix,
               "BLOSUM45, 50, 62 (default), 80 or 90, or PAM30, 70 or 250");
  options.integer(
      "--comp-based-stats", arguments->adjustment, 0, 3,
      "Fit the matrix to each pair: 0 no, 1 scale, 2 mostly anew (default), 3 always anew");
  options.integer("--threshold", search.word_threshold, 1, 100, "The least score of a word (11)");
  options.integer("--window-size", search.hit_window, 0, 1000,
                  "Two words must be this near (40); with 0, one is enough");
  options.choice("--seg", arguments->seg, {"yes", "no"},
                 "Mask where a query is of low complexity (no)");
  options.choice("--soft-masking", arguments->soft_masking, {"yes", "no"},
                 "Masked letters start no hit, but score as they are (no)");
  options.common(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.workers(arguments->common, /*iterates=*/false);
  options.example(
      "  whorl search genes.fa genome.fa.gz --task blastn --evalue 1e-10 -o hits.tsv\n"
      "  whorl search proteins.fa uniprot.fa.gz --task blastp --evalue 1e-3 --max-target-seqs 5\n"
      "  whorl search -query genes.fa -db genome.fa -outfmt '6 std qcovs' -num_threads 8\n\n"
      "The options above also have their BLAST+ spellings: -query -db -subject -out -task -outfmt\n"
      "-evalue -perc_identity -qcov_hsp_perc -max_target_seqs -num_alignments -max_hsps -strand\n"
      "-dust -word_size -reward -penalty -gapopen -gapextend -matrix -comp_based_stats -threshold\n"
      "-window_size -seg -soft_masking -num_threads");
  return [arguments](Cluster& cluster) { run_search(cluster, *arguments); };
}
}  // namespace whorl::cli
