#include "whorl/report/pairwise_page.hpp"

#include "whorl/report/charts.hpp"
#include "whorl/report/sheet.hpp"

namespace whorl::report {
namespace {
constexpr std::size_t most_rows = 100;
constexpr std::size_t longest_name = 80;

Html histogram(const std::map<int, std::size_t>& counts, const std::string& what) {
  constexpr std::int64_t most_bars = 50;
  const std::int64_t least = counts.begin()->first;
  const std::int64_t width = (counts.rbegin()->first - least) / most_bars + 1;
  std::vector<Bar> bars;
  for (const auto& [value, count] : counts) {
    while (std::ssize(bars) <= (value - least) / width)
      bars.push_back({std::to_string(least + std::ssize(bars) * width), 0, colour(0)});
    bars.back().value += static_cast<double>(count);
  }
  return Page::card(html("Pairs by {}", what), "A bar is labelled with its least value.",
                    bar_chart(bars, what, {.title = "pairs", .is_count = true}));
}
}  // namespace

void PairwisePage::add(std::span<const pairwise::Pair> pairs) {
  for (const pairwise::Pair& pair : pairs) {
    ++by_score_[pair.score];
    if (has_identities_) ++by_percent_[static_cast<int>(100 * pair.identity)];
    if (best_.size() == most_rows && pair.score <= best_.back().score) continue;
    best_.insert(
        std::ranges::upper_bound(best_, pair.score, std::greater{}, &pairwise::Pair::score),
        {pair.query, pair.target, pair.score, pair.identity});
    best_.resize(std::min(best_.size(), most_rows));
  }
}

Page PairwisePage::finish(const std::string& title, const pairwise::Summary& summary) const {
  Page page(title, {{"pairs", grouped(summary.pairs)},
                    {"scores", summary.scores},
                    {"a gap of L letters",
                     fmt::format("{} + {} L", summary.gap_open, summary.gap_extend)}});
  if (best_.empty()) return page;
  Html cards = histogram(by_score_, "score");
  if (has_identities_) cards += histogram(by_percent_, "% identity");
  page.add_section("All pairs", "", cards);
  Sheet sheet{"The highest scores",
              "",
              "",
              {"query", "target", "query letters", "target letters", "score"},
              2};
  if (has_identities_) sheet.header.emplace_back("% identity");
  for (const pairwise::Pair& pair : best_) {
    sheet.rows.push_back({{shortened(queries_.id(pair.query), longest_name)},
                          {shortened(targets_.id(pair.target), longest_name)},
                          {grouped(queries_.range_of(pair.query).size())},
                          {grouped(targets_.range_of(pair.target).size())},
                          {std::to_string(pair.score)},
                          {fmt::format("{:.1f}", 100 * pair.identity)}});
    sheet.rows.back().resize(sheet.header.size());
  }
  page.add_section("The best pairs", "", sheet.as_card(most_rows));
  return page;
}
}  // namespace whorl::report
