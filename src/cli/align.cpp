#include <fmt/format.h>

#include <charconv>

#include "cli/commands.hpp"
#include "cli/run.hpp"
#include "whorl/io/alignment_files.hpp"
#include "whorl/report/align_page.hpp"

namespace whorl::cli {
namespace {
struct Arguments {
  std::string reference;
  std::string format;
  std::string phred = "auto";
  std::string topology = "separate";
  std::string insert_size;
  std::size_t unused = 0;
  io::IndexOptions index;
  io::AlignJob job;
  CommonOptions common;
};

align::InsertSizes insert_sizes_from(const std::string& text) {
  std::vector<double> numbers;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const auto [stop, error] = std::from_chars(&text[start], &text[end], numbers.emplace_back());
    if (error != std::errc{} || stop != &text[end] || numbers.size() > 4 ||
        !(numbers.back() >= 0 && numbers.back() <= 1e5))
      throw UsageError(fmt::format(
          "--insert-size takes MEAN[,SD[,MAX[,MIN]]], each up to 100,000, not '{}'", text));
    start = end + 1;
  }
  auto sizes =
      align::InsertSizes::around(numbers[0], numbers.size() > 1 ? numbers[1] : numbers[0] / 10);
  if (numbers.size() > 2) sizes.longest = static_cast<int>(numbers[2]);
  if (numbers.size() > 3) sizes.shortest = static_cast<int>(numbers[3]);
  return sizes;
}

io::AlignJob job_of(const Arguments& arguments) {
  const CommonOptions& common = arguments.common;
  io::AlignJob job = arguments.job;
  if (arguments.reference == "-" && (job.reads.first == "-" || job.reads.second == "-"))
    throw UsageError("only one file can be standard input");
  if (arguments.phred != "auto") job.reads.quality_offset = std::stoi(arguments.phred);
  if (!arguments.insert_size.empty())
    job.options.insert_sizes = insert_sizes_from(arguments.insert_size);
  job.options.seed = common.seed;
  job.options.topology = pipeline::topology_named(arguments.topology);
  job.layout.format = io::alignment_format(arguments.format, common.output);
  job.layout.command_line = common.command_line;
  job.layout.reference_path = arguments.reference;
  job.needs_all_reads = !common.summary.empty() || !common.report.empty();
  return job;
}

Figures figures_of(const io::AlignOutcome& outcome, bool was_index_built) {
  Figures figures;
  for (const auto& [name, count] : outcome.counts())
    figures.emplace_back(name, static_cast<std::int64_t>(count));
  for (const auto& [name, size] : outcome.insert_sizes()) figures.emplace_back(name, size);
  figures.emplace_back("index_built", was_index_built);
  add_stages(outcome.summary.stages, std::nullopt, figures);
  return figures;
}

void run_align(Cluster& cluster, const Arguments& arguments) {
  const io::AlignJob job = job_of(arguments);
  cluster.together([&] {
    if (cluster.is_root()) io::check(job);
  });
  Run run(cluster, arguments.common);
  OutputFile& output = run.open("alignments", arguments.common.output);
  if (output.is_terminal() && job.layout.format != io::AlignmentFormat::sam)
    throw UsageError("BAM and CRAM are not for a terminal; name a file with -o");
  for (const std::string& input : {arguments.reference, job.reads.first, job.reads.second})
    run.protect(input);
  const io::OpenedIndex opened =
      io::open_index(run.context(), arguments.reference, arguments.index);
  run.protect(opened.path);
  const std::string beside = io::path_of_sorted_index(job, opened.index, output.path());
  OutputFile* const sorted_index =
      beside.empty() ? nullptr : &run.open("alignments' index", beside);

  run.start_computing();
  const io::AlignOutcome outcome =
      io::align_files(run.context(), opened.index, job, output, sorted_index);
  run.start_writing();
  if (run.wants_report())
    run.write_report([&] {
      return report::align_page(
          fmt::format("{} aligned to {}", Run::title_of(job.reads.first),
                      Run::title_of(arguments.reference)),
          outcome.summary,
          job.layout.marks_duplicates ? std::optional(outcome.duplicates) : std::nullopt);
    });
  const align::Tally& tally = outcome.summary.tally;
  run.finish(
      figures_of(outcome, opened.was_built),
      fmt::format(
          "mapped {} of {} read{}{}", grouped(tally.mapped), grouped(tally.reads),
          tally.reads == 1 ? "" : "s",
          tally.proper > 0 ? fmt::format(", {} in proper pairs", grouped(tally.proper)) : ""));
}
}  // namespace

std::vector<std::string> refuse_bwa_flags(std::span<const std::string> words) {
  constexpr std::string_view letters = "5ABCDEHLOPSUVWacdjkmrwxy";
  for (const std::string& word : words) {
    if (word.size() > 1 && word[0] == '-' && letters.find(word[1]) != std::string_view::npos)
      throw UsageError(fmt::format("align doesn't have bwa's option {}", word.substr(0, 2)));
  }
  return {words.begin(), words.end()};
}

Command::Action declare_align(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  io::AlignJob& job = arguments->job;
  options
      .text("REF", "FILE", arguments->reference,
            "FASTA (plain, .gz or .zst) or .2bit; its index is built if need be")
      .required();
  options
      .text("READS", "FILE", job.reads.first,
            "FASTQ or FASTA (plain, .gz or .zst); - is standard input")
      .required();
  options.text("READS2", "FILE", job.reads.second, "Their mates, in the same order");
  options.flag("-p,--interleaved", job.reads.is_interleaved,
               "Each read of READS is followed by its mate");
  options.choice("--phred", arguments->phred, {"auto", "33", "64"},
                 "The offset of qualities (default: the first reads tell)");
  options.text("--index", "FILE", arguments->index.path,
               "Keep the index there (default: REF.whorl-index)");
  options.group("Records");
  options.text("-R,--read-group", "LINE", job.layout.read_group,
               R"(Such as '@RG\tID:run1\tSM:sample1')");
  options.flag("--sort", job.layout.is_sorted, "By position, with an index for a BAM or CRAM file");
  options.flag("--mark-duplicates", job.layout.marks_duplicates,
               "Flag all but the best copy of a fragment");
  options.choice("--format", arguments->format, {"sam", "bam", "cram"},
                 "Default: by the output's extension, or sam");
  options.integer("--compression", job.layout.compression, 0, 9, "Of BAM, from 0 to 9 (default 2)");
  options.flag("-Y,--soft-clip", job.layout.clips_softly,
               "Keep all bases in supplementary records");
  options.flag("-M,--mark-secondary", job.layout.calls_parts_secondary,
               "Flag those as secondary instead");
  options.group("Aligning");
  options.integer("-T,--min-score", job.options.min_score, 0,
                  "A read below it is unmapped (default 30)");
  options.text("-I,--insert-size", "MEAN[,SD[,MAX[,MIN]]]", arguments->insert_size,
               "Default: the first pairs tell");
  options.choice("--topology", arguments->topology, {"auto", "unified", "separate", "mixed"},
                 "Where the pipeline has queues (separate); it changes only the speed");
  for (const char* name : {"-K", "-v"})
    options.count(name, arguments->unused, 0, "For bwa's scripts; it changes nothing here");
  options.common(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl align genome.fa reads_1.fq.gz reads_2.fq.gz > aligned.sam\n"
      "  whorl align genome.fa reads_1.fq.gz reads_2.fq.gz -R '@RG\\tID:run1\\tSM:sample1' \\\n"
      "      --sort --mark-duplicates -o sample1.bam --report sample1.html");
  return [arguments](Cluster& cluster) { run_align(cluster, *arguments); };
}
}  // namespace whorl::cli
