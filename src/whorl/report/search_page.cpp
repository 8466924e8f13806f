#include "whorl/report/search_page.hpp"

#include <cmath>

#include "whorl/report/charts.hpp"
#include "whorl/sequence/search/statistics.hpp"

namespace whorl::report {
namespace {
using search::Hit;
constexpr std::size_t longest_name = 80;
constexpr std::size_t most_rows = 500;
constexpr std::size_t most_strokes = 2000;
constexpr std::size_t most_drawn_bytes = 3 << 20;

double real(std::size_t count) { return static_cast<double>(count); }
double identity(const Hit& hit) { return 100.0 * hit.identities / hit.columns; }

/// The best of some hits, a colour for each strand.
template <class EndsOf>
std::vector<Segments> strokes(std::span<const Hit> hits, const EndsOf& ends_of) {
  std::vector<Hit> best(std::min(hits.size(), most_strokes));
  std::ranges::partial_sort_copy(hits, best, std::greater{}, &Hit::score, &Hit::score);
  std::vector<Segments> strands{{colour(0)}, {colour(1)}};
  for (const Hit& hit : best) strands[hit.is_minus ? 1 : 0].ends.push_back(ends_of(hit));
  return strands;
}

std::string caption_for(std::span<const Hit> drawn) {
  const std::size_t hits = drawn.size();
  return fmt::format(
      "{}{} hit{}{}.",
      hits > most_strokes ? fmt::format("The best {} of ", grouped(most_strokes)) : "",
      grouped(hits), hits == 1 ? "" : "s",
      std::ranges::any_of(drawn, &Hit::is_minus)
          ? ": blue on the plus strand, orange on the minus strand"
          : "");
}

Html funnel(const search::Summary& summary) {
  Html rows;
  std::uint64_t most = 1;
  for (const auto& stage : summary.stages) most = std::max(most, stage.items_out);
  const auto add = [&](std::string_view stage, std::uint64_t items) {
    rows += html(
        R"(<tr><td style="width:11em">{}</td><td style="width:7em">{}</td><td><svg width="100%" height="12" aria-hidden="true">)"
        R"(<rect width="{:.1f}%" height="100%" fill="{}"/></svg></td></tr>)",
        stage, grouped(items), 100 * std::log1p(real(items)) / std::log1p(real(most)), colour(0));
  };
  for (const auto& stage : summary.stages) add(stage.name, stage.items_out);
  add("ranking and filters", summary.hits);
  return Page::card(html("What each stage let through"),
                    "From the first look at the database to the hits of the result. "
                    "The bars are logarithmic.",
                    html("<table>{}</table>", rows), true);
}
}  // namespace

void SearchPage::add(const search::QueryHits& found) {
  const std::size_t letters = queries_.range_of(found.query).size();
  const std::string name = shortened(queries_.id(found.query), longest_name);
  const std::string subject =
      found.hits.empty() ? "" : shortened(database_.id(found.hits.front().subject), longest_name);
  if (rows_.size() < most_rows) {
    Sheet::Row& row = rows_.emplace_back(
        Sheet::Row{{name}, {subject}, {grouped(letters)}, {grouped(found.hits.size())}});
    for (const Hit& best : found.hits.first(found.hits.empty() ? 0 : 1)) {
      row.insert(row.end(), {{grouped(best.columns)},
                             {fmt::format("{:.1f}", identity(best))},
                             {search::evalue_text(best.evalue)},
                             {search::bits_text(best.bits)}});
    }
    row.resize(8);
  }
  if (found.hits.empty() || drawn_bytes_ > most_drawn_bytes) return;

  const Axis across{.title = "position in the query", .is_count = true};
  const auto along = strokes(found.hits, [](const Hit& hit) {
    return std::array{Point{real(hit.in_query.begin), identity(hit)},
                      Point{real(hit.in_query.end), identity(hit)}};
  });
  Html cards =
      Page::card(html("Hits along the query"), caption_for(found.hits),
                 segment_plot(along, {{0, 90}, {real(letters), 100}}, across, {"% identity"}));
  const std::span on_best = found.hits.first(static_cast<std::size_t>(
      std::ranges::count(found.hits, found.hits.front().subject, &Hit::subject)));
  const auto dots = strokes(on_best, [](const Hit& hit) {
    const auto [first, last] = hit.in_subject;
    return std::array{Point{real(hit.in_query.begin), real(hit.is_minus ? last : first)},
                      Point{real(hit.in_query.end), real(hit.is_minus ? first : last)}};
  });
  const double inside = real(on_best.front().in_subject.begin);
  cards += Page::card(html("Dot plot against {}", subject), caption_for(on_best),
                      segment_plot(dots, {{0, inside}, {real(letters), inside}}, across,
                                   {"position in the best subject"}));
  drawn_bytes_ += cards.markup.size();
  drawings_.emplace_back(name, std::move(cards));
}

Page SearchPage::finish(std::string_view queries, std::string_view database,
                        const search::Summary& summary) const {
  Page page(fmt::format("Search of {} in {}", shortened(queries, longest_name),
                        shortened(database, longest_name)),
            {{"queries", grouped(queries_.records())},
             {"with hits", grouped(summary.queries_with_hits)},
             {"hits", grouped(summary.hits)},
             {"database records", grouped(database_.records())},
             {"database letters", grouped(database_.letters())}});
  page.add_section("The pipeline", "", funnel(summary));
  const Sheet sheet{
      "The best hit of each query",
      rows_.size() < queries_.records() ? fmt::format("The first {} queries.", rows_.size()) : "",
      "",
      {"query", "best subject", "letters", "hits", "length", "% identity", "E-value", "bits"},
      2,
      rows_};
  page.add_section(
      "The queries",
      drawings_.size() < summary.queries_with_hits
          ? fmt::format("The first {} that have hits are drawn below.", grouped(drawings_.size()))
          : "",
      sheet.as_card(most_rows));
  for (const auto& [name, cards] : drawings_) page.add_section(name, "", cards);
  return page;
}
}  // namespace whorl::report
