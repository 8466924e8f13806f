#include "whorl/report/pls_page.hpp"

#include "whorl/core/words.hpp"
#include "whorl/learn/pls/options.hpp"
#include "whorl/report/graph.hpp"
#include "whorl/report/pls_sheets.hpp"

namespace whorl::report {
namespace {
constexpr std::size_t longest_name = 80;

std::string heading_of(const PlsFindings& findings, const pls::Result& result) {
  const std::string name = shown(findings.group());
  if (findings.is_comparison()) return "Comparison: " + name;
  const pls::Sample& sample =
      *std::ranges::find(result.samples, findings.group(), &pls::Sample::group);
  const std::string rows = grouped(sample.rows) + " rows";
  if (!sample.group.empty()) return fmt::format("Group {}: {}", name, rows);
  return sample.rows == 0 ? "From a covariance matrix" : "All " + rows;
}

std::string method_of(const pls::Options& options) {
  const bool draws = options.bootstrap > 0 || options.predict_folds > 0 || options.by_group;
  return fmt::format("{}, {} scheme, {} procedure", options.consistent ? "Consistent PLS" : "PLS",
                     name(options.scheme),
                     options.procedure == pls::Procedure::wold ? "Wold's" : "Lohmöller's") +
         (options.bootstrap == 0 ? ""
                                 : fmt::format(", {} resamples with {} intervals",
                                               grouped(static_cast<std::size_t>(options.bootstrap)),
                                               name(options.interval))) +
         (draws ? fmt::format(", seed {}", options.seed) : "");
}

GraphArrow arrow_for(std::size_t from, std::size_t to, const pls::Estimate& estimate) {
  const std::size_t stars = estimate.p < 0.001  ? 3
                            : estimate.p < 0.01 ? 2
                            : estimate.p < 0.05 ? 1
                                                : 0;
  return {from, to, three_decimals(estimate.value) + std::string(stars, '*'), estimate.value,
          estimate.p >= 0.05};
}

Html diagram(const pls::Model& model, const pls::Options& options, const PlsFindings& findings) {
  constexpr std::size_t most_arrows = 150;
  std::vector<GraphNode> nodes;
  std::vector<GraphArrow> arrows;
  for (const pls::Construct& construct : model.constructs) {
    const std::size_t own = nodes.size();
    const double r2 = findings.find("r2", construct.name).value;
    nodes.push_back({construct.name, std::isnan(r2) ? "" : "R² = " + three_decimals(r2),
                     construct.whole || construct.is_product()});
    for (const std::size_t from : construct.predictors) {
      arrows.push_back(
          arrow_for(from, own, findings.find("path", construct.name, model.constructs[from].name)));
    }
    for (const std::size_t from : construct.is_product() ? pls::Indices() : construct.parts) {
      arrows.push_back(arrow_for(
          from, own, findings.find("weight", construct.name, model.constructs[from].name)));
      arrows.back().label.insert(0, "w ");
    }
  }
  if (arrows.size() > most_arrows)
    return Page::card(html("Path diagram"), "The model has too many paths to draw.", {}, true);
  std::string caption =
      options.bootstrap > 0
          ? "* p < 0.05, ** p < 0.01, *** p < 0.001. A dashed path is not significant."
          : "Significance needs a bootstrap.";
  if (std::ranges::any_of(arrows, [](const GraphArrow& arrow) { return arrow.weight < 0; }))
    caption += " An orange path is negative.";
  if (std::ranges::any_of(model.constructs, [](const pls::Construct& construct) {
        return construct.whole.has_value();
      })) {
    caption += " w is the weight of a lower-order construct.";
  }
  return Page::card(html("Path diagram"), caption, layered_graph(nodes, arrows), /*is_wide=*/true);
}
}  // namespace

Page pls_page(std::string_view data, const pls::Spec& spec, const pls::Options& options,
              const pls::Result& result) {
  constexpr std::size_t most_rows = 300;
  constexpr std::size_t enough_bytes = 1'200'000;
  const pls::Model& model = spec.model();
  const pls::Sample& all = result.samples.front();
  Page::Figures figures{{"rows", all.rows == 0 ? "unknown" : grouped(all.rows)},
                        {"indicators", grouped(model.columns.size())},
                        {"constructs", grouped(model.with_scores().size())},
                        {"iterations", std::to_string(all.iterations)}};
  if (all.missing_cells > 0 && all.dropped_rows == 0)
    figures.emplace_back("values replaced by means", grouped(all.missing_cells));
  if (all.dropped_rows > 0) figures.emplace_back("rows left out", grouped(all.dropped_rows));
  Page page("PLS path model of " + shortened(data, longest_name), figures);
  Html warnings;
  for (const std::string& warning :
       std::span(result.warnings).first(std::min(most_rows, result.warnings.size()))) {
    warnings += html("<li>{}</li>", warning);
  }
  if (!result.warnings.empty())
    page.add_section("Warnings", "", html(R"(<ul class="card">{}</ul>)", warnings));
  for (const PlsFindings& findings : PlsFindings::of(model, options, result)) {
    if (page.bytes() > enough_bytes) {
      page.add_section("Further groups", "They are in the result table.", {});
      break;
    }
    Html cards = findings.is_comparison() ? Html() : diagram(model, options, findings);
    for (const Sheet& sheet : findings.sheets(/*in_full=*/true)) cards += sheet.as_card(most_rows);
    page.add_section(
        heading_of(findings, result),
        findings.is_comparison()
            ? fmt::format("The first group less the second, tested by {} permutations.",
                          options.permutations)
            : method_of(options) + ".",
        cards);
  }
  return page;
}

std::string pls_summary(const pls::Spec& spec, const pls::Options& options,
                        const pls::Result& result) {
  constexpr std::size_t most_rows = 60;
  std::string text = method_of(options) + "\n";
  for (const PlsFindings& findings : PlsFindings::of(spec.model(), options, result)) {
    text += fmt::format("\n== {} ==\n", heading_of(findings, result));
    for (const Sheet& sheet : findings.sheets(/*in_full=*/false))
      text.append("\n").append(sheet.as_text(most_rows));
  }
  return text;
}
}  // namespace whorl::report
