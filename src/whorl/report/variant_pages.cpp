#include "whorl/report/variant_pages.hpp"

#include "whorl/core/range.hpp"
#include "whorl/report/charts.hpp"

namespace whorl::report {
namespace {
std::string ratio(std::uint64_t one, std::uint64_t other) {
  return other == 0 ? "–"
                    : fmt::format("{:.2f}", static_cast<double>(one) / static_cast<double>(other));
}

/// From 0. The last bar has the highest hundredth.
Html values_chart(const call::Tally::Histogram& counts, const std::string& across) {
  std::uint64_t total = 0;
  for (const auto& [value, times] : counts) total += times;
  std::int64_t highest = 0;
  for (std::uint64_t seen = 0; const auto& [value, times] : counts) {
    if (std::exchange(seen, seen + times) <= total - total / 100) highest = value;
  }
  const std::int64_t width = highest / 50 + 1;
  std::vector<Bar> bars;
  for (std::int64_t start = 0; start <= highest; start += width)
    bars.push_back({std::to_string(start), 0, colour(0)});
  for (const auto& [value, times] : counts)
    bars[std::min(value, highest) / width].value += static_cast<double>(times);
  if (counts.rbegin()->first > highest) bars.back().label += '+';
  return bar_chart(bars, across, {.title = "variants", .is_count = true});
}

Html lengths_chart(const call::Tally::Histogram& counts) {
  const std::int64_t longest =
      std::clamp<std::int64_t>(std::max(-counts.begin()->first, counts.rbegin()->first), 5, 20);
  std::vector<Bar> bars;
  for (std::int64_t length = -longest; length <= longest; ++length)
    bars.push_back({std::to_string(length), 0, colour(length < 0 ? 1 : 0)});
  for (const auto& [length, times] : counts)
    bars[std::clamp(length, -longest, longest) + longest].value += static_cast<double>(times);
  return bar_chart(bars, "bases", {.title = "alleles", .is_count = true});
}

Html spectrum_card(const maf::Summary& summary) {
  const std::span sites = std::span(summary.spectrum).subspan(1);
  const std::size_t width = divide_up(sites.size(), 60);
  std::vector<Bar> bars;
  for (std::size_t at = 0; at < sites.size(); ++at) {
    if (at % width == 0) bars.push_back({std::to_string(at + 1), 0, colour(0)});
    bars.back().value += sites[at];
  }
  return Page::card(
      html("Frequency spectrum"),
      fmt::format("Of the highest likelihood, from all sites. Another {:.0f} have no copy.",
                  summary.spectrum[0]),
      bar_chart(bars,
                summary.is_folded ? "copies of the minor allele" : "copies of the other allele",
                {.title = "sites"}));
}
}  // namespace

Page call_page(const std::string& title, const call::Tally& tally, std::size_t samples) {
  const call::Tally::Counts& counts = tally.counts;
  Page page(title, {{"samples", grouped(samples)},
                    {"reads", grouped(counts.reads)},
                    {"SNPs", grouped(counts.snps)},
                    {"indels", grouped(counts.indels)},
                    {"filtered", grouped(counts.variants - counts.passed)},
                    {"Ti/Tv", ratio(counts.transitions, counts.transversions)},
                    {"het/hom", ratio(counts.heterozygous, counts.homozygous)}});
  if (counts.variants == 0) return page;
  Html cards = Page::card(html("Quality"), "Of all variants, with those that fail a filter.",
                          values_chart(tally.by_quality, "QUAL"));
  if (counts.passed > 0)
    cards += Page::card(html("Depth"), "At the variants that pass, as the mean of the samples.",
                        values_chart(tally.by_depth, "reads"));
  if (counts.snps > 0)
    cards += Page::card(
        html("Transitions and transversions"),
        "Errors alone would give a Ti/Tv of 0.5, and a human genome has about 2.",
        bar_chart({{"transitions", static_cast<double>(counts.transitions), colour(0)},
                   {"transversions", static_cast<double>(counts.transversions), colour(1)}},
                  "", {.title = "alleles", .is_count = true}));
  if (counts.indels > 0)
    cards += Page::card(html("Indel lengths"),
                        "Deletions are negative. The outer bars have the longer ones too.",
                        lengths_chart(tally.by_indel_length));
  page.add_section("Variants", "", cards);
  return page;
}

Page maf_page(const std::string& title, const maf::Summary& summary) {
  const maf::Counts& counts = summary.counts;
  Page page(title, {{"samples", grouped(summary.people)},
                    {"sites", grouped(counts.rows)},
                    {"variable at P = 1e-6", grouped(counts.variable)},
                    {"records skipped", grouped(counts.skipped())}});
  std::vector<Bar> bars;
  for (std::size_t step = 0; step < counts.by_frequency.size(); ++step)
    bars.push_back(
        {std::to_string(step), static_cast<double>(counts.by_frequency[step]), colour(0)});
  Html cards;
  if (summary.spectrum.size() > 1 && counts.records() > counts.skipped())
    cards += spectrum_card(summary);
  if (counts.variable > 0)
    cards += Page::card(html("Minor allele frequencies"),
                        "Of the variable sites. At low depth, the rarest alleles are missed.",
                        bar_chart(bars, "frequency, %", {.title = "sites", .is_count = true}));
  page.add_section("Frequency spectrum", "", cards);
  return page;
}
}  // namespace whorl::report
