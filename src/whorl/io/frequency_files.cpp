#include <set>

#include "whorl/io/text/decoding.hpp"
#include "whorl/io/variant_files.hpp"
#include "whorl/io/variants/cohort_reads.hpp"
#include "whorl/io/variants/facts.hpp"
#include "whorl/io/variants/variant_source.hpp"
#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/maf/estimator.hpp"

namespace whorl::io {
namespace {
using Take = std::function<void(const maf::Rows&)>;
/// By contig, in order and apart.
using Wanted = std::map<std::string, std::vector<Range>, std::less<>>;
constexpr const char* no_likelihoods =
    "it has neither PL nor GL, and frequencies are estimated from these likelihoods";

Checkpoint::Facts facts_of(const maf::Options& options) {
  return {{"the analysis", "maf"},
          {"the ploidy", std::to_string(options.ploidy)},
          {"the least likelihood ratio", fmt::to_string(options.min_ratio)},
          {"the least frequency", fmt::to_string(options.min_frequency)},
          {"the spectrum", !options.wants_spectrum ? "none"
                           : options.is_folded     ? "folded"
                                                   : "unfolded"}};
}

Wanted narrow(VariantSource& source, const FrequencyJob& job) {
  std::vector<std::string> declared = source.header().contigs;
  if (!source.header().is_binary) {
    const std::set distinct(declared.begin(), declared.end());
    declared.assign(distinct.begin(), distinct.end());
  }
  ContigNames names(declared, name_of(job.inputs[0]));
  names.takes_any = declared.empty();
  auto stretches = stretches_of(job.regions, names, nullptr);
  Wanted wanted;
  if (!stretches) return wanted;
  in_file(job.inputs[0], [&] { source.narrow_to(*stretches, names); });
  std::ranges::sort(*stretches, {}, [](const call::Stretch& one) { return one.bases.begin; });
  for (const auto& [contig, bases] : *stretches) {
    std::vector<Range>& own = wanted[names.all()[contig]];
    if (own.empty() || own.back().end < bases.begin) own.push_back(bases);
    own.back().end = std::max(own.back().end, bases.end);
  }
  return wanted;
}

bool is_wanted(const Wanted& wanted, const VariantRecord& record) {
  const auto own = wanted.find(record.contig);
  if (own == wanted.end()) return false;
  const auto position = static_cast<std::size_t>(record.position - 1);
  const auto found = std::ranges::upper_bound(own->second, position, {}, &Range::end);
  return found != own->second.end() && found->contains(position);
}

maf::Summary from_variants(Context& context, const FrequencyJob& job, std::optional<HtsInput> input,
                           const Take& take) {
  Cluster& cluster = context.cluster();
  const std::string& path = job.inputs[0];
  if (job.inputs.size() > 1)
    throw UsageError("a VCF or BCF must be the only input; bcftools concat or merge joins several");
  if (job.weighing != call::Weighing() || job.has_all_sites)
    throw UsageError("the options for reads don't apply to a VCF or BCF");
  std::optional<VariantSource> source;
  VariantHeader header;
  Wanted wanted;
  cluster.together([&] {
    if (!input) return;
    in_file(path, [&] {
      header =
          source.emplace(std::move(*input), context.threads().count() * cluster.size()).header();
      if (header.people == 0)
        throw InputError(fmt::format("it has no samples, so {}", no_likelihoods));
    });
    wanted = narrow(*source, job);
  });
  cluster.broadcast(header);
  cluster.broadcast(wanted);
  Checkpoint::Facts facts = facts_of(job.options);
  facts["the checksum of the regions"] = checksum_text<std::byte>(to_bytes(wanted));
  facts["the checksum of the header"] = checksum_text<std::byte>(to_bytes(header));
  context.checkpoint().identify(facts, true);

  maf::Gatherer gatherer(context, job.options, header.people, take);
  const bool takes_all = job.regions.named.empty() && job.regions.bed.empty();
  const auto work = [&](std::span<const std::byte> records, std::size_t thread) {
    maf::Estimator& estimator = gatherer.estimator(thread);
    in_file(path, [&] {
      for_each_variant(header, records, [&](const VariantRecord& record) {
        if (takes_all || is_wanted(wanted, record)) add_likelihoods(header, record, estimator);
      });
    });
    return estimator.finish();
  };
  const maf::Counts& counts = gatherer.counts();
  const bool declares_some = std::ranges::max(header.keys) >= 0;
  const auto require_likelihoods = [&](bool is_sure) {
    if (is_sure && counts.records() == counts.without_likelihoods)
      throw InputError(name_of(path) + ": " + no_likelihoods);
  };
  run_stream(context, {.feed = [&] { return in_file(path, [&] { return source->next(); }); },
                       .work = work,
                       .take =
                           [&](std::span<const std::byte> result) {
                             gatherer.take(result);
                             require_likelihoods(!declares_some && counts.records() > 0);
                           },
                       .phase = "estimating",
                       .progress =
                           [&] {
                             const auto done = static_cast<double>(counts.records());
                             const double share = source && takes_all ? source->share_read() : 0;
                             return Progress{"estimating", "records", done,
                                             share > 0 ? done / share : 0};
                           },
                       .meet = [&] { gatherer.meet(); }});
  maf::Summary summary = gatherer.finish();
  require_likelihoods(!declares_some || counts.records() > 0);
  if (job.options.wants_spectrum && counts.without_alt > 0)
    context.observer().warning(
        "the spectrum leaves out the sites without an ALT, so errors at the others will pass for "
        "rare alleles; "
        "for the spectrum of all sites, give the alignments");
  return summary;
}
}  // namespace

void FrequencyTable::add(const maf::Rows& rows) {
  std::vector<std::string> contigs;
  contigs.reserve(rows.contigs.size());
  for (const std::string& name : rows.contigs) contigs.push_back(as_utf8(name));
  for (const maf::Row& row : rows.rows) {
    texts_[0].push_back(contigs[row.contig]);
    texts_[1].emplace_back(1, "ACGT"[row.major]);
    texts_[2].emplace_back(1, "ACGT"[row.minor]);
    wholes_[0].push_back(row.position);
    wholes_[1].push_back(row.people);
    reals_[0].push_back(row.frequency);
    reals_[1].push_back(row.ratio);
  }
}

void FrequencyTable::share(Cluster& cluster) {
  for (auto& column : texts_) cluster.broadcast(column);
  for (auto& column : wholes_) cluster.broadcast(column);
  for (auto& column : reals_) cluster.broadcast(column);
}

std::vector<Column> FrequencyTable::columns() const {
  return {{{"chrom"}, texts_[0]},   {{"pos"}, wholes_[0]}, {{"major"}, texts_[1]},
          {{"minor"}, texts_[2]},   {{"maf"}, reals_[0]},  {{"lrt"}, reals_[1]},
          {{"samples"}, wholes_[1]}};
}

std::vector<std::pair<std::string, std::uint64_t>> counts_of(const maf::Summary& summary) {
  const maf::Counts& counts = summary.counts;
  return {{"samples", summary.people},
          {"sites", counts.rows},
          {"variable", counts.variable},
          {"below_limits", counts.below_limits},
          {"skipped", counts.skipped()},
          {"skipped_not_snps", counts.not_snps},
          {"skipped_without_alt", counts.without_alt},
          {"skipped_multiallelic", counts.multiallelic},
          {"skipped_without_likelihoods", counts.without_likelihoods},
          {"skipped_without_information", counts.without_information},
          {"spectrum_steps", summary.spectrum_steps}};
}

maf::Summary estimate_frequencies(Context& context, const FrequencyJob& job, const Take& take) {
  Cluster& cluster = context.cluster();
  const call::Weighing& weighing = job.weighing;
  check(job.options);
  check(call::Options{.weighing = weighing});
  if (job.inputs.empty()) throw UsageError("give a VCF or BCF, or some alignments");
  std::optional<HtsInput> first;
  cluster.together([&] {
    if (!cluster.is_root()) return;
    in_file(job.inputs[0], [&] {
      if (!first.emplace(job.inputs[0]).has_variants() && !first->has_alignments())
        first->refuse("VCF, BCF, BAM, CRAM or SAM");
    });
  });
  bool has_variants = first && first->has_variants();
  cluster.broadcast(has_variants);
  if (has_variants) return from_variants(context, job, std::move(first), take);

  Cohort cohort(context, job.inputs, job.reference, "", std::move(first));
  const call::Windows windows =
      windows_of(cluster, job.regions, cohort.genome, cohort.names, cohort.samples.size());
  Checkpoint::Facts facts = facts_of(job.options);
  facts.merge(io::facts_of(context, cohort.genome, windows, weighing));
  facts["the sites"] = job.has_all_sites ? "all" : "those that differ";
  CohortReads reads(context, cohort, windows, weighing, call::KnownSites(), facts);
  return maf::from_reads(context, reads.source(), weighing, job.options, job.has_all_sites, take);
}
}  // namespace whorl::io
