#include "whorl/report/kmeans_page.hpp"

#include <cmath>
#include <map>
#include <numeric>

#include "whorl/report/charts.hpp"

namespace whorl::report {
namespace {
using kmeans::Profile;
constexpr std::size_t longest_name = 80;

std::size_t rows_of(const Profile& profile) {
  return std::reduce(profile.sizes.begin(), profile.sizes.end());
}

/// By order of size, so that the clusters with a tag in the projection have a colour each.
std::string_view colour_of(const Profile& profile, std::int32_t label) {
  const auto found = std::ranges::find(profile.largest, label, &Profile::Portrait::label);
  return colour(static_cast<std::size_t>(
      found == profile.largest.end() ? label : found - profile.largest.begin()));
}

Html projection(const std::vector<std::string>& columns, const Profile& profile) {
  constexpr std::size_t most_tags = 20;
  std::map<std::int32_t, Dots> by_label;
  for (const auto& [label, position] : profile.sample) {
    by_label.try_emplace(label, Dots{colour_of(profile, label)})
        .first->second.points.push_back(position);
  }
  std::vector<Dots> groups;
  for (auto& entry : by_label) groups.push_back(std::move(entry.second));
  std::vector<Tag> tags;
  for (const auto& portrait :
       std::span(profile.largest).first(std::min(most_tags, profile.largest.size()))) {
    tags.push_back(
        {std::to_string(portrait.label), colour_of(profile, portrait.label), portrait.position});
  }
  const auto axis = [&](std::size_t index) -> Axis {
    if (!profile.variance_shares.empty()) {
      return {fmt::format("principal component {} ({:.1f}% of the variance)", index + 1,
                          100 * profile.variance_shares[index])};
    }
    return {index < columns.size() ? shortened(columns[index], longest_name)
                                   : "distance to the center"};
  };
  const std::string caption = fmt::format(
      "{} rows, coloured by cluster. The numbers stand at or beside {}.{}",
      (profile.sample.size() < rows_of(profile) ? "A sample of " : "All ") +
          grouped(profile.sample.size()),
      tags.size() < profile.sizes.size() ? fmt::format("the centers of the {} largest", tags.size())
                                         : "the centers",
      columns.size() > 2 ? " Clusters that overlap here may be apart in other directions." : "");
  return Page::card(html("Projection"), caption, scatter_plot(groups, tags, axis(0), axis(1)));
}

Html sizes(const Profile& profile) {
  constexpr std::size_t most_bars = 64;
  std::vector<double> sorted(profile.sizes.begin(), profile.sizes.end());
  std::ranges::sort(sorted, std::greater{});
  const std::string caption = sorted.front() == sorted.back()
                                  ? ""
                                  : fmt::format("From {} to {} rows.", rounded(sorted.back(), 3),
                                                rounded(sorted.front(), 3));
  const Axis rows{.title = "rows", .is_count = true};
  if (sorted.size() > most_bars) {
    return Page::card(
        html("Cluster sizes"), caption,
        line_chart(sorted, {.title = "clusters, from the largest", .is_count = true}, rows));
  }
  std::vector<Bar> bars;
  for (std::int32_t label = 0; const std::size_t size : profile.sizes) {
    bars.push_back({std::to_string(label), static_cast<double>(size), colour_of(profile, label)});
    ++label;
  }
  return Page::card(html("Cluster sizes"), caption, bar_chart(bars, "cluster", rows));
}

Html convergence(const kmeans::Result& result) {
  const Axis iteration{.title = "iteration", .is_count = true};
  Html cards;
  if (!result.inertias.empty()) {
    cards += Page::card(html("Convergence: inertia"), "The total cost after each iteration.",
                        line_chart(result.inertias, iteration, {"inertia"}));
  }
  if (std::ranges::any_of(result.movements, [](double movement) { return movement > 0; })) {
    cards += Page::card(html("Convergence: movement"),
                        result.converged ? "The centers came to rest."
                                         : "The centers were still moving at the end.",
                        line_chart(result.movements, iteration,
                                   {.title = "sum of squared shifts", .is_logarithmic = true}));
  }
  return cards;
}

Html portraits(const std::vector<std::string>& columns, const Profile& profile) {
  double longest_bar = 1;
  for (const auto& portrait : profile.largest) {
    for (const auto& mark : portrait.marks)
      longest_bar = std::max(longest_bar, std::min(std::abs(mark.deviations), 3.0));
  }
  Html cards;
  for (const auto& portrait : profile.largest) {
    Html rows;
    for (const auto& mark : portrait.marks) {
      // Enough digits to tell the center from the mean, as with years or map coordinates.
      const double ratio =
          std::abs(mark.mean) / std::max(std::abs(mark.center - mark.mean), 1e-300);
      const int digits = std::abs(mark.deviations) < 0.05
                             ? 3
                             : std::clamp(static_cast<int>(std::log10(ratio + 1)) + 2, 3, 15);
      rows += html("<tr><td>{}</td><td>{}</td><td>{}</td><td>{}<span>{:+.1f}</span></td></tr>",
                   shortened(columns[mark.column], longest_name), rounded(mark.center, digits),
                   rounded(mark.mean, digits),
                   signed_bar(std::clamp(mark.deviations / longest_bar, -1.0, 1.0)),
                   std::abs(mark.deviations) < 0.05 ? 0.0 : mark.deviations);
    }
    const std::size_t size = profile.sizes[static_cast<std::size_t>(portrait.label)];
    cards += Page::card(
        html(R"(<span class="swatch" style="background:{}"></span>Cluster {})",
             colour_of(profile, portrait.label), portrait.label),
        fmt::format("{} row{}, {:.1f}%", grouped(size), size == 1 ? "" : "s",
                    100 * static_cast<double>(size) / static_cast<double>(rows_of(profile))),
        html("<table><tr><th>feature</th><th>center</th><th>overall</th><th>SD</th></tr>{}</table>",
             rows));
  }
  return cards;
}
}  // namespace

Page kmeans_page(std::string_view data, const std::vector<std::string>& columns,
                 kmeans::Metric metric, const kmeans::Result& result,
                 const kmeans::Profile& profile) {
  Page page("k-means of " + shortened(data, longest_name),
            {{"rows", grouped(rows_of(profile))},
             {"features", grouped(columns.size())},
             {"clusters", grouped(profile.sizes.size())},
             {"distance", std::string(name(metric))},
             {"inertia", rounded(result.inertia, 6)},
             {"iterations", fmt::format("{}, {}", result.iterations,
                                        result.converged ? "converged" : "not converged")}});
  page.add_section("The clusters", "", projection(columns, profile));
  Html cards = sizes(profile);
  cards += convergence(result);
  page.add_section("Sizes and convergence", "", cards);
  page.add_section(
      "What marks each cluster",
      fmt::format("The features in which a center lies farthest from the overall mean, in standard "
                  "deviations (SD) of all rows{}.{}",
                  metric == kmeans::Metric::cosine ? ", after each row is scaled to length 1" : "",
                  profile.largest.size() < profile.sizes.size()
                      ? fmt::format(" These are the {} largest clusters.", profile.largest.size())
                      : ""),
      portraits(columns, profile));
  return page;
}
}  // namespace whorl::report
