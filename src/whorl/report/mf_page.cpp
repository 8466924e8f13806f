#include "whorl/report/mf_page.hpp"

#include <cmath>

#include "whorl/report/charts.hpp"

namespace whorl::report {
namespace {
Html error_card(std::string_view heading, const std::string& measure,
                const std::vector<double>& errors) {
  // A run that resumed may have begun without taking them.
  std::vector<Point> points;
  for (std::size_t index = 0; index < errors.size(); ++index) {
    if (std::isfinite(errors[index]))
      points.push_back({static_cast<double>(index + 1), errors[index]});
  }
  return points.empty()
             ? Html()
             : Page::card(html("{}", heading), "",
                          line_chart(points, {.title = "iteration", .is_count = true}, {measure}));
}

Html spread_card(const std::map<std::size_t, std::size_t>& counts, const std::string& own,
                 const std::string& other) {
  Dots dots{colour(0)};
  for (const auto& [partners, rows] : counts) {
    if (partners > 0)
      dots.points.push_back({static_cast<double>(partners), static_cast<double>(rows)});
  }
  return Page::card(html("How many {} the {} have", other, own), "",
                    scatter_plot({dots}, {}, {other, true}, {own, true}));
}

std::size_t total_of(const std::map<std::size_t, std::size_t>& counts) {
  std::size_t total = 0;
  for (const auto& entry : counts) total += entry.second;
  return total;
}
}  // namespace

FactorStory tell_factors(Cluster& cluster, std::string title, const mf::Ratings& ratings,
                         const mf::Result& result) {
  FactorStory story{std::move(title), cluster.allreduce(ratings.own.size(), Sum{})};
  const SparseRows<std::uint32_t>& seen = result.model.seen;
  for (std::size_t user = 0; user < seen.rows(); ++user) ++story.users[seen.row(user).size()];
  story.users = cluster.allreduce(story.users, [](auto& into, const auto& from) {
    for (const auto& [partners, rows] : from) into[partners] += rows;
  });
  std::vector<std::size_t> users(ratings.items);
  for (const std::uint32_t item : seen.entries()) ++users[item];
  cluster.allreduce_each(std::span(users), Sum{});
  for (const std::size_t count : users) ++story.items[count];
  return story;
}

Page mf_page(const FactorStory& story, const mf::Options& options, const mf::Result& result) {
  Page page("Factors of " + story.title, {{"ratings", grouped(story.ratings)},
                                          {"users", grouped(total_of(story.users))},
                                          {"items", grouped(total_of(story.items))},
                                          {"rank", grouped(options.rank)},
                                          {"iteration kept", grouped(result.best_iteration)},
                                          {"training RMSE", rounded(result.train_rmse)}});
  Html cards = error_card("Training", "RMSE", result.training_errors);
  cards +=
      error_card("Held out", options.is_implicit ? "1 − AUC" : "RMSE", result.validation_errors);
  page.add_section("Convergence", "", cards);
  cards = spread_card(story.users, "users", "items");
  cards += spread_card(story.items, "items", "users");
  page.add_section("The data", "", cards);
  return page;
}
}  // namespace whorl::report
