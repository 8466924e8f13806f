#include "whorl/report/map_pages.hpp"

namespace whorl::report {
namespace {
std::string ending(std::size_t iterations, bool converged) {
  return fmt::format("{}, {}", iterations, converged ? "converged" : "not converged");
}

Html convergence(const std::vector<double>& trace, const std::string& title) {
  if (trace.size() < 2) return {};
  return Page::card(html("Convergence"), "",
                    line_chart(trace, {.title = "iteration", .is_count = true}, {title}));
}
}  // namespace

Page mds_page(std::string_view data, std::size_t rows, const mds::Result& result,
              const MapView& view) {
  Page page("MDS of " + shortened(data, 80),
            {{"rows", grouped(rows)},
             {"fitted", grouped(result.model.positions.rows())},
             {"stress", rounded(result.stress, 6)},
             {"normalized stress", rounded(result.normalized_stress)},
             {"iterations", ending(result.iterations, result.converged)}});
  view.add_to(page);
  double longest = 0;
  for (const Point& pair : result.shepard) longest = std::max({longest, pair[0], pair[1]});
  Dots diagonal{"#cbd5e0"};
  for (int step = 0; step <= 60; ++step)
    diagonal.points.push_back({longest * step / 60, longest * step / 60});
  Html cards =
      Page::card(html("Shepard plot"),
                 fmt::format("{} pairs of fitted rows. In a perfect map all lie on the grey line.",
                             grouped(result.shepard.size())),
                 scatter_plot({diagonal, {colour(0), result.shepard}}, {}, {"given distance"},
                              {"distance on the map"}));
  cards += convergence(result.trace, "normalized stress");
  page.add_section("How well it fits", "", cards);
  return page;
}

Page gtm_page(std::string_view data, std::size_t rows, const gtm::Result& result,
              const MapView& view) {
  Page page("GTM of " + shortened(data, 80),
            {{"rows", grouped(rows)},
             {"grid", fmt::format("{} × {}", result.model.nodes.across, result.model.nodes.up)},
             {"log-likelihood a row", rounded(result.log_likelihood)},
             {"share of the variance left as noise", rounded(result.model.variance, 3)},
             {"iterations", ending(result.iterations, result.converged)}});
  view.add_to(page);
  if (result.trace.size() > 1)
    page.add_section("How well it fits", "",
                     convergence(result.trace, "penalized log-likelihood a row"));
  return page;
}
}  // namespace whorl::report
