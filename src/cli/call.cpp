#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/variant_options.hpp"
#include "whorl/report/variant_pages.hpp"

namespace whorl::cli {
namespace {
struct Arguments : VariantArguments {
  std::vector<std::string> reads;
  std::string format;
  std::string phred = "auto";
  io::CallJob job;
};

io::CallJob job_of(Cluster& cluster, const Arguments& arguments) {
  io::CallJob job = arguments.job;
  if (arguments.reads.size() > 2)
    throw UsageError("--reads takes one file, or two of mates; join lanes with cat");
  if (!arguments.reads.empty()) job.reads.first = arguments.reads[0];
  if (arguments.reads.size() == 2) job.reads.second = arguments.reads[1];
  if (arguments.phred != "auto") job.reads.quality_offset = std::stoi(arguments.phred);
  job.alignments = arguments.all_files(cluster);
  job.seed = arguments.common.seed;
  job.options.weighing = arguments.chosen_weighing();
  job.format = io::variant_format(arguments.format, arguments.common.output);
  return job;
}

void run_call(Cluster& cluster, const Arguments& arguments) {
  const io::CallJob job = job_of(cluster, arguments);
  Run run(cluster, arguments.common);
  OutputFile& output = run.open("variants", arguments.common.output);
  if (output.is_terminal() && job.format != io::VariantFormat::vcf)
    throw UsageError("a compressed file is not for a terminal; name a file with -o");
  for (const auto& inputs : {job.alignments,
                             arguments.reads,
                             {job.reference, job.known_sites, job.regions.bed, arguments.list}}) {
    for (const std::string& input : inputs) run.protect(input);
  }
  run.start_computing();
  const io::CallOutcome outcome = io::call_files(
      run.context(), job, output,
      [&](const std::string& path) -> OutputFile& { return run.open("variants' index", path); });
  run.start_writing();
  if (run.wants_report())
    run.write_report([&] {
      const std::string title = job.alignments.empty() ? Run::title_of(job.reads.first)
                                                       : Arguments::title_of(job.alignments);
      return report::call_page("Variants of " + title, outcome.tally, outcome.samples);
    });
  Figures figures;
  for (const auto& [name, count] : outcome.counts())
    figures.emplace_back(name, static_cast<std::int64_t>(count));
  const call::Tally::Counts& counts = outcome.tally.counts;
  run.finish(
      figures,
      fmt::format("called {} and {} in {}{}", counted(counts.snps, "SNP"),
                  counted(counts.indels, "indel"), counted(outcome.samples, "sample"),
                  counts.variants > counts.passed ? fmt::format(", and {} more that fail a filter",
                                                                counts.variants - counts.passed)
                                                  : ""));
}
}  // namespace

Command::Action declare_call(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  io::CallJob& job = arguments->job;
  options.text("REF", "FILE", job.reference, "FASTA (plain, .gz or .zst) or .2bit").required();
  options.files("ALIGNMENTS", arguments->files, "Sorted BAM, CRAM or SAM; - is standard input");
  arguments->declare_regions(options, job.regions);
  options.text("--sample", "NAME", job.sample,
               "All reads are of this one (default: by @RG SM, or the file's name)");
  options.group("Straight from reads");
  options.files("--reads", arguments->reads, "FASTQ, and their mates, in place of ALIGNMENTS");
  options.flag("--interleaved", job.reads.is_interleaved, "Each read is followed by its mate");
  options.flag("--mark-duplicates", job.marks_duplicates,
               "Leave out all but the best copy of a fragment");
  options.choice("--phred", arguments->phred, {"auto", "33", "64"},
                 "The offset of qualities (default: the first reads tell)");
  options.text("--index", "FILE", job.index.path,
               "Keep the index there (default: REF.whorl-index)");
  arguments->declare_weighing(options);
  options.group("Calling");
  options.integer("--ploidy", job.options.ploidy, 1, "1 or 2 (default 2)");
  options.real("--indel-heterozygosity", job.options.indel_heterozygosity, 0,
               "The chance of an indel outside repeats (default 0.0001)");
  options.real("--ti-tv", job.options.transition_ratio, 0,
               "Expected transitions for each transversion (default 2)");
  options.text("--known-sites", "VCF", job.known_sites, "Alleles that are known, and so likelier");
  options.real("--min-qual", job.options.min_quality, 0,
               "Below this QUAL, FILTER is LowQual (default 15)");
  options.flag("--gvcf", job.options.has_blocks, "Cover all other sites with reference blocks");
  options.choice("--format", arguments->format, {"vcf", "vcf.gz", "bcf"},
                 "Default: by the output's extension, or vcf");
  options.common(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl call genome.fa mother.bam father.bam child.cram -o trio.vcf.gz\n"
      "  whorl call genome.fa --reads reads_1.fq.gz reads_2.fq.gz --mark-duplicates \\\n"
      "      --sample s1 -o s1.bcf --report s1.html");
  return [arguments](Cluster& cluster) { run_call(cluster, *arguments); };
}
}  // namespace whorl::cli
