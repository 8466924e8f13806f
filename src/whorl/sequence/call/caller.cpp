#include "whorl/sequence/call/caller.hpp"

#include "whorl/runtime/tasks.hpp"
#include "whorl/sequence/call/findings.hpp"

namespace whorl::call {
namespace {
void count(const Variant& variant, int ploidy, Tally& tally) {
  Tally::Counts& counts = tally.counts;
  ++(variant.is_block() ? counts.blocks : counts.variants);
  if (variant.is_block()) return;
  ++tally.by_quality[static_cast<std::int64_t>(variant.quality)];
  if (!variant.passes()) return;
  ++counts.passed;
  const std::string& reference = variant.alleles[0];
  ++(variant.is_indel() ? counts.indels : counts.snps);
  for (const std::string& allele : std::span(variant.alleles).subspan(1)) {
    const auto is_purine = [](const std::string& base) { return base == "A" || base == "G"; };
    if (variant.is_indel())
      ++tally.by_indel_length[std::ssize(allele) - std::ssize(reference)];
    else
      ++(is_purine(allele) == is_purine(reference) ? counts.transitions : counts.transversions);
  }
  std::int64_t depth = 0;
  for (const auto& [genotype, own_depth, quality] : variant.samples) {
    depth += own_depth;
    if (genotype[1] > 0)
      ++(ploidy == 2 && genotype[0] != genotype[1] ? counts.heterozygous : counts.homozygous);
  }
  ++tally.by_depth[(depth + std::ssize(variant.samples) / 2) / std::ssize(variant.samples)];
}

void write(const Tally& tally, ByteWriter& writer) {
  writer.write(tally.counts);
  for (const auto* histogram : {&tally.by_quality, &tally.by_depth, &tally.by_indel_length})
    writer.write(*histogram);
}

void add(ByteReader& reader, Tally& tally) {
  tally.counts = sum_of_counts(tally.counts, reader.read<Tally::Counts>());
  for (auto* histogram : {&tally.by_quality, &tally.by_depth, &tally.by_indel_length}) {
    for (const auto& [value, times] : reader.read<Tally::Histogram>()) (*histogram)[value] += times;
  }
}

std::vector<Variant> call_window(const Pile& pile, SiteScanner& scanner, const Options& options,
                                 const KnownSites& known) {
  Findings findings(pile, options, known);
  call_indels(pile, findings);
  scanner.scan(pile, SiteScanner::Pick::doubtful,
               [&](const Site& site) { call_snp(pile, site, findings); });
  std::erase_if(findings.variants, [&](const Variant& variant) {
    return pile.core().contains(variant.bases.begin) && !pile.is_target(variant.bases.begin);
  });
  if (options.has_blocks) add_blocks(pile, findings);
  std::vector<Variant>& variants = findings.variants;
  std::erase_if(variants,
                [&](const Variant& variant) { return !pile.is_target(variant.bases.begin); });
  std::ranges::sort(variants, {}, [](const Variant& variant) {
    return std::tuple(variant.bases.begin,
                      variant.alleles[0].size() + variant.alleles.back().size(),
                      std::cref(variant.alleles).get());
  });
  return std::move(variants);
}
}  // namespace

void check(const Options& options) {
  if (options.ploidy != 1 && options.ploidy != 2) throw UsageError("the ploidy is 1 or 2");
  for (const double rate : {options.weighing.heterozygosity, options.indel_heterozygosity}) {
    if (!(rate >= 1e-12 && rate <= 0.1)) throw UsageError("a heterozygosity is from 1e-12 to 0.1");
  }
  if (!(options.transition_ratio >= 0.01 && options.transition_ratio <= 100))
    throw UsageError("the ratio of transitions to transversions is from 0.01 to 100");
  if (!(options.min_quality >= 0) || options.weighing.min_base_quality < 0 ||
      options.weighing.min_mapping_quality < 0)
    throw UsageError("a least quality can't be negative");
}

Tally run(Context& context, const Source& source, const Options& options, const KnownSites& known,
          const Flow& flow) {
  Weigher weigher;
  context.cluster().together([&] { weigher = make_weigher(context.gpu()); });
  std::vector<std::optional<std::pair<Pile, SiteScanner>>> rooms(context.threads().count());
  Tally total;
  const auto work = [&](std::size_t window, std::size_t thread) {
    auto& room = rooms[thread];
    if (!room)
      room.emplace(Pile(source, options.weighing, context.memory()),
                   SiteScanner(weigher, context.memory()));
    auto& [pile, scanner] = *room;
    pile.load(window, thread);
    const std::vector variants = call_window(pile, scanner, options, known);
    Tally tally{{.reads = pile.own_reads()}};
    for (const Variant& variant : variants) count(variant, options.ploidy, tally);
    ByteWriter writer;
    write(tally, writer);
    writer.write(flow.encode(pile.contig(), variants, thread));
    return writer.take();
  };
  const auto take = [&](std::size_t /*window*/, std::span<const std::byte> result) {
    ByteReader reader(result);
    add(reader, total);
    flow.take(reader.read<Bytes>());
  };
  run_tasks(context, {.count = source.windows.size(),
                      .work = work,
                      .take = take,
                      .phase = "calling",
                      .is_pinned = source.is_divided});
  ByteWriter writer;
  write(std::exchange(total, {}), writer);
  Bytes bytes = writer.take();
  context.cluster().broadcast_bytes(bytes, 0);
  ByteReader reader(bytes);
  add(reader, total);
  return total;
}
}  // namespace whorl::call
