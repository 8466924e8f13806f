#include "whorl/io/variant_files.hpp"

#include <filesystem>

#include "whorl/core/words.hpp"
#include "whorl/io/read/input_file.hpp"
#include "whorl/io/variants/cohort_reads.hpp"
#include "whorl/io/variants/facts.hpp"
#include "whorl/io/variants/known_file.hpp"
#include "whorl/io/variants/read_route.hpp"
#include "whorl/io/variants/variant_writer.hpp"
#include "whorl/sequence/call/caller.hpp"
#include "whorl/storage/objects.hpp"

namespace whorl::io {
namespace {
const std::vector<std::string> format_names{"vcf", "vcf.gz", "bcf"};
using OpenBeside = std::function<OutputFile&(const std::string&)>;

/// What both routes need before they turn to the reads. All members are collective.
class Calling {
 public:
  Calling(Context& context, const CallJob& job, const call::Genome& genome, ContigNames& names,
          std::span<const std::string> samples, OutputFile& output, const OpenBeside& open_beside)
      : windows(windows_of(context.cluster(), job.regions, genome, names, samples.size())),
        known(read_known_sites(context, job.known_sites, genome, names)),
        facts(facts_of(context, genome, windows, job.options.weighing)),
        context_(context),
        job_(job),
        writer_(in_file(job.reference, [&] {
          const bool has_index = open_beside && job.format != VariantFormat::vcf &&
                                 !output.path().empty() && !InputFile::is_pipe(output.path());
          const char* const ending =
              job.format == VariantFormat::bcf || needs_csi(genome.contigs()) ? ".csi" : ".tbi";
          return VariantWriter(job, genome.contigs(), samples, context.threads().count(), output,
                               has_index ? &open_beside(output.path() + ending) : nullptr);
        })) {
    if (!context.checkpoint().is_on()) return;
    const call::Options& options = job.options;
    facts.insert({{"the analysis", "call"},
                  {"the ploidy", std::to_string(options.ploidy)},
                  {"the number of samples", std::to_string(samples.size())},
                  {"the heterozygosity of indels", fmt::to_string(options.indel_heterozygosity)},
                  {"Ti/Tv", fmt::to_string(options.transition_ratio)},
                  {"the least quality", fmt::to_string(options.min_quality)},
                  {"the checksum of the known sites", checksum_text<std::uint64_t>(known.keys)},
                  {"the format", format_names[static_cast<int>(job.format)] +
                                     (options.has_blocks ? " with blocks" : "")}});
  }

  void finish(const call::Source& source, std::uint64_t spilled_bytes, CallOutcome& outcome) {
    Cluster& cluster = context_.cluster();
    outcome.samples = source.samples.size();
    outcome.spilled_bytes = cluster.allreduce(spilled_bytes, Sum{});
    outcome.tally = call::run(context_, source, job_.options, known,
                              {std::bind_front(&VariantWriter::encode, &writer_),
                               std::bind_front(&VariantWriter::write, &writer_)});
    cluster.together([&] {
      if (cluster.is_root()) writer_.finish();
    });
    if (outcome.tally.counts.reads == 0 && job_.regions.named.empty() && job_.regions.bed.empty())
      context_.observer().warning("there is no aligned read to call from");
  }

  call::Windows windows;
  call::KnownSites known;
  Checkpoint::Facts facts;

 private:
  Context& context_;
  const CallJob& job_;
  VariantWriter writer_;
};
}  // namespace

std::vector<std::string> read_list_of_files(Cluster& cluster, const std::string& path) {
  std::vector<std::string> paths;
  cluster.together([&] {
    if (!cluster.is_root()) return;
    for_each_line(path, [&](std::string_view line) {
      if (line.size() > 2 && line.starts_with('"') && line.ends_with('"'))
        line = line.substr(1, line.size() - 2);
      const std::string name(line);
      const std::string beside = std::filesystem::path(path).parent_path() / name;
      paths.push_back(is_url(name) || is_present(name) ? name : beside);
      if (!is_present(paths.back())) throw InputError(fmt::format("there is no file {}", line));
    });
    if (paths.empty()) throw InputError(name_of(path) + ": it lists no file");
  });
  cluster.broadcast(paths);
  return paths;
}

VariantFormat variant_format(std::string_view name, const std::string& path) {
  if (!name.empty()) return static_cast<VariantFormat>(place_among(format_names, name, "format"));
  const std::string lower = ascii_lower(std::filesystem::path(path).filename().native());
  if (lower.ends_with(".bcf")) return VariantFormat::bcf;
  if (lower.ends_with("vcf.gz") || lower.ends_with("vcf.bgz")) return VariantFormat::compressed_vcf;
  if (lower.ends_with("vcf") || lower.find('.') == std::string::npos) return VariantFormat::vcf;
  throw UsageError(
      fmt::format("{} must end in .vcf, .vcf.gz or .bcf, unless a format is named", path));
}

void check(const CallJob& job) {
  check(job.options);
  const bool has_reads = !job.reads.first.empty();
  if (has_reads == !job.alignments.empty())
    throw UsageError(has_reads ? "give either alignments or reads, not both"
                               : "give some alignments, or reads after --reads");
  if (std::ranges::any_of(job.sample, [](unsigned char byte) { return byte < ' '; }))
    throw UsageError("a sample's name can't have a tab or a line break");
  std::vector<std::string> paths = job.alignments;
  paths.insert(paths.end(), {job.reference, job.reads.first, job.reads.second, job.regions.bed,
                             job.known_sites});
  if (std::ranges::count(paths, "-") > 1) throw UsageError("only one file can be standard input");
  if (has_reads) {
    check(AlignJob{.reads = job.reads});
  } else if (job.marks_duplicates) {
    throw UsageError(
        "duplicates are marked only in reads; in alignments, those that are flagged are left out");
  } else if (job.reads.is_interleaved || job.reads.quality_offset != 0 || !job.index.path.empty()) {
    throw UsageError(
        "interleaving, the offset of qualities and an index are for reads, not alignments");
  }
}

std::vector<std::pair<std::string, std::uint64_t>> CallOutcome::counts() const {
  const call::Tally::Counts& own = tally.counts;
  std::vector<std::pair<std::string, std::uint64_t>> all{{"samples", samples},
                                                         {"reads_used", own.reads},
                                                         {"variants", own.variants},
                                                         {"passed", own.passed},
                                                         {"snps", own.snps},
                                                         {"indels", own.indels},
                                                         {"transitions", own.transitions},
                                                         {"transversions", own.transversions},
                                                         {"heterozygous", own.heterozygous},
                                                         {"homozygous", own.homozygous},
                                                         {"blocks", own.blocks},
                                                         {"spilled_bytes", spilled_bytes}};
  if (aligned)
    all.insert(all.end(), {{"reads", aligned->tally.reads},
                           {"mapped", aligned->tally.mapped},
                           {"duplicate_fragments", duplicates}});
  return all;
}

CallOutcome call_files(Context& context, const CallJob& job, OutputFile& output,
                       const OpenBeside& open_beside) {
  context.cluster().together([&] {
    if (context.cluster().is_root()) check(job);
  });
  CallOutcome outcome;
  if (job.reads.first.empty()) {
    Cohort cohort(context, job.alignments, job.reference, job.sample);
    Calling calling(context, job, cohort.genome, cohort.names, cohort.samples, output, open_beside);
    CohortReads reads(context, cohort, calling.windows, job.options.weighing, calling.known,
                      calling.facts);
    calling.finish(reads.source(), reads.spilled_bytes(), outcome);
    return outcome;
  }
  const align::Index index = open_index(context, job.reference, job.index).index;
  const call::Genome genome(index.reference());
  ContigNames names(genome.contigs(), name_of(job.reference));
  const std::string sample = job.sample.empty() ? sample_named_for(job.reads.first) : job.sample;
  Calling calling(context, job, genome, names, {&sample, 1}, output, open_beside);
  Partitions partitions(context, calling.windows);
  const call::Recalibration recalibration =
      align_into(partitions, context, index, job, calling.known, calling.facts, outcome);
  const auto load = [&](std::size_t window, std::size_t /*thread*/, List<std::byte>& packed) {
    partitions.load(window, packed);
  };
  calling.finish({genome, calling.windows, {&recalibration, 1}, load, true},
                 partitions.spilled_bytes(), outcome);
  return outcome;
}
}  // namespace whorl::io
