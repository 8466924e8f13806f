#include "whorl/report/align_page.hpp"

#include "whorl/report/charts.hpp"

namespace whorl::report {
namespace {
using align::Tally;

double percent(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

Html histogram(std::span<const std::uint64_t> counts, const std::string& across,
               const std::string& up) {
  const std::size_t width = divide_up(counts.size(), 61);
  std::vector<Bar> bars;
  for (std::size_t value = 0; value < counts.size(); ++value) {
    if (value % width == 0) bars.push_back({std::to_string(value), 0, colour(0)});
    bars.back().value += static_cast<double>(counts[value]);
  }
  return bar_chart(bars, across, {.title = up, .is_count = true});
}

Html by_cycle(std::span<const Tally::Cycle> cycles, std::uint64_t Tally::Cycle::* kind,
              const std::string& heading) {
  std::vector<Point> points;
  for (std::size_t cycle = 0; cycle < cycles.size(); ++cycle) {
    if (cycles[cycle].bases > 0)
      points.push_back(
          {static_cast<double>(cycle + 1), percent(cycles[cycle].*kind, cycles[cycle].bases)});
  }
  if (points.empty()) return {};
  return Page::card(
      html("{}", heading), "",
      line_chart(points, {.title = "cycle", .is_count = true}, {.title = "% of aligned bases"}));
}
}  // namespace

Page align_page(const std::string& title, const align::Summary& summary,
                std::optional<std::uint64_t> duplicates) {
  const Tally& tally = summary.tally;
  const bool is_paired = summary.insert_sizes.longest > 0;
  const auto share = [&](std::uint64_t reads) {
    return fmt::format("{:.2f}%", percent(reads, tally.reads));
  };
  Page::Figures figures{{"reads", grouped(tally.reads)},
                        {"mapped", share(tally.mapped)},
                        {"at MAPQ 30 or more", share(tally.confident())}};
  if (is_paired) figures.emplace_back("in proper pairs", share(tally.proper));
  if (duplicates) figures.emplace_back("duplicates", share(*duplicates));
  figures.emplace_back("supplementary records", grouped(tally.supplementary));
  Page page(title, figures);
  if (tally.mapped == 0) return page;

  Html cards = Page::card(html("Mapping quality"), "0 means that another place is as good.",
                          histogram(tally.by_quality, "MAPQ", "reads"));
  if (tally.proper > 0) {
    const align::InsertSizes& sizes = summary.insert_sizes;
    cards += Page::card(
        html("Insert sizes"),
        fmt::format("Of proper pairs. They were expected at {:.0f} ± {:.0f}, and up to {}.",
                    sizes.mean, sizes.deviation, sizes.longest),
        histogram(tally.by_insert_size, "bases", "pairs"));
  }
  page.add_section("Primary alignments", "", cards);
  cards = {};
  for (const auto& [kind, name] : {std::pair(&Tally::Cycle::mismatches, "Mismatches"),
                                   std::pair(&Tally::Cycle::gaps, "Gaps")}) {
    cards += by_cycle(tally.by_cycle[0], kind,
                      fmt::format("{}{}", name, is_paired ? ", first mates" : ""));
    cards += by_cycle(tally.by_cycle[1], kind, fmt::format("{}, second mates", name));
  }
  page.add_section("Errors by cycle",
                   "True variants count too. Near the ends, clipping hides some.", cards);
  return page;
}
}  // namespace whorl::report
