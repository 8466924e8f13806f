#include <fmt/format.h>

#include <numeric>

#include "cli/commands.hpp"
#include "cli/variant_options.hpp"
#include "whorl/report/variant_pages.hpp"

namespace whorl::cli {
namespace {
struct Arguments : VariantArguments {
  std::string spectrum;
  io::FrequencyJob job;
};

void write_spectrum(Context& context, OutputFile& file, std::span<const double> all) {
  const std::span sites = all.first(context.cluster().is_root() ? all.size() : 0);
  std::vector<std::int64_t> counts(sites.size());
  std::iota(counts.begin(), counts.end(), 0);
  std::vector<double> shares(sites.begin(), sites.end());
  for (const double sum = std::accumulate(sites.begin(), sites.end(), 0.0); double& share : shares)
    share /= std::max(sum, 1.0);
  io::write_table(context, file, {{{"count"}, counts}, {{"sites"}, sites}, {{"share"}, shares}});
}

void run_maf(Cluster& cluster, const Arguments& arguments) {
  io::FrequencyJob job = arguments.job;
  job.inputs = arguments.all_files(cluster);
  job.options.wants_spectrum = !arguments.spectrum.empty();
  job.weighing = arguments.chosen_weighing();
  Run run(cluster, arguments.common);
  OutputFile& output = run.open_table("frequencies", arguments.common.output, true);
  OutputFile* const spectrum =
      job.options.wants_spectrum ? &run.open_table("spectrum", arguments.spectrum) : nullptr;
  for (const auto& inputs : {job.inputs, {job.reference, job.regions.bed, arguments.list}}) {
    for (const std::string& input : inputs) run.protect(input);
  }
  run.start_computing();
  io::TableWriter writer(run.context(), output, io::FrequencyTable().columns());
  const maf::Summary summary =
      io::estimate_frequencies(run.context(), job, [&](const maf::Rows& rows) {
        io::FrequencyTable table;
        table.add(rows);
        if (!rows.rows.empty()) writer.append(table.columns());
      });
  run.start_writing();
  writer.finish();
  if (spectrum != nullptr) write_spectrum(run.context(), *spectrum, summary.spectrum);
  if (run.wants_report())
    run.write_report([&] {
      return report::maf_page("Allele frequencies of " + Arguments::title_of(job.inputs), summary);
    });
  Figures figures;
  for (const auto& [name, count] : io::counts_of(summary))
    figures.emplace_back(name, static_cast<std::int64_t>(count));
  const std::uint64_t skipped = summary.counts.skipped();
  run.finish(
      figures,
      fmt::format("estimated {} in {}{}", counted(summary.counts.rows, "site"),
                  counted(summary.people, "sample"),
                  skipped > 0 ? fmt::format(", and skipped {}, {} for having several ALTs",
                                            counted(skipped, "record"), summary.counts.multiallelic)
                              : ""));
}
}  // namespace

Command::Action declare_maf(Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  io::FrequencyJob& job = arguments->job;
  options.files("INPUT", arguments->files,
                "Sorted BAM or CRAM files, or one VCF or BCF with PL or GL");
  options.text("--reference", "REF", job.reference,
               "For alignments; only CRAM needs it, but it helps near indels");
  arguments->declare_regions(options, job.regions);
  options.integer("--ploidy", job.options.ploidy, 1, "1 or 2 (default 2)");
  options.group("Results");
  options.real("--min-lrt", job.options.min_ratio, 0, "No row for a site below it; 24 is P = 1e-6");
  options.real("--min-maf", job.options.min_frequency, 0, "No row for a site below it");
  options.flag("--all-sites", job.has_all_sites,
               "From alignments, a row even where no read differs");
  options.text("--sfs", "FILE", arguments->spectrum, "Write the frequency spectrum there");
  options.flag("--fold", job.options.is_folded, "The spectrum is of minor alleles").needs("--sfs");
  arguments->declare_weighing(options);
  options.common(arguments->common);
  options.report(arguments->common);
  options.checkpoint(arguments->common);
  options.example(
      "  whorl maf cohort.bcf -o frequencies.tsv --sfs spectrum.tsv\n"
      "  whorl maf --list bams.txt --reference genome.fa --region chr2 --min-lrt 24 -o "
      "chr2.parquet");
  return [arguments](Cluster& cluster) { run_maf(cluster, *arguments); };
}
}  // namespace whorl::cli
