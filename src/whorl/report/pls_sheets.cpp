#include "whorl/report/pls_sheets.hpp"

namespace whorl::report {
namespace {
using pls::Construct;
using pls::Estimate;
constexpr std::size_t widest_matrix = 30;

Sheet::Cell number(double value, bool is_marked = false) {
  return {three_decimals(value), is_marked};
}
Sheet::Cell at_least(double value, double threshold) { return number(value, value < threshold); }
Sheet::Cell below(double value, double threshold) { return number(value, value >= threshold); }
Sheet::Cell probability(double p, bool is_marked) {
  return {p < 0.0005 ? "<0.001" : three_decimals(p), is_marked};
}

Sheet::Cell interval(double low, double high) {
  return {std::isnan(low) ? ""
                          : fmt::format("[{}, {}]", three_decimals(low), three_decimals(high))};
}

/// As people read it: an effect by its arrow, and an indicator after its construct.
Sheet::Row label_of(const Estimate& estimate, std::size_t columns) {
  if (columns == 2) return {{estimate.lhs}, {estimate.rhs}};
  return {{estimate.rhs.empty() ? estimate.lhs : estimate.rhs + " -> " + estimate.lhs}};
}
}  // namespace

std::string three_decimals(double value) {
  return std::isnan(value) ? "" : fmt::format("{:.3f}", std::abs(value) < 0.0005 ? 0.0 : value);
}

PlsFindings::PlsFindings(const pls::Model& model, const pls::Options& options,
                         std::span<const Estimate> estimates)
    : model_(model), options_(options), estimates_(estimates) {
  for (const Estimate& estimate : estimates)
    index_[{estimate.kind, estimate.lhs, estimate.rhs}] = &estimate;
}

std::vector<PlsFindings> PlsFindings::of(const pls::Model& model, const pls::Options& options,
                                         const pls::Result& result) {
  std::vector<PlsFindings> all;
  for (auto first = result.estimates.begin(); first != result.estimates.end();) {
    const auto end = std::find_if(first, result.estimates.end(), [&](const Estimate& other) {
      return other.group != first->group;
    });
    all.emplace_back(model, options, std::span(first, end));
    first = end;
  }
  return all;
}

const Estimate& PlsFindings::find(std::string_view kind, std::string_view lhs,
                                  std::string_view rhs) const {
  static const Estimate none;
  const auto found = index_.find({kind, lhs, rhs});
  return found == index_.end() ? none : *found->second;
}

Sheet PlsFindings::listing(Sheet sheet, std::string_view kind,
                           const std::vector<std::string>& further, const Extend& extend) const {
  const bool has_tests = options_.bootstrap > 0 && kind != "htmt" && kind != "r2";
  if (has_tests) sheet.header.insert(sheet.header.end(), {"se", "t", "p"});
  if (options_.bootstrap > 0)
    sheet.header.push_back(fmt::format("{:g}% interval", 100 * options_.confidence));
  sheet.header.insert(sheet.header.end(), further.begin(), further.end());
  for (const Estimate& estimate : estimates_) {
    if (estimate.kind != kind) continue;
    Sheet::Row row = label_of(estimate, sheet.labels);
    row.push_back(number(estimate.value));
    if (has_tests) {
      row.insert(row.end(), {number(estimate.se),
                             {std::isnan(estimate.t) ? "" : fmt::format("{:.2f}", estimate.t)},
                             probability(estimate.p, false)});
    }
    if (options_.bootstrap > 0) row.push_back(interval(estimate.ci_low, estimate.ci_high));
    if (extend) extend(estimate, row);
    if (!row.empty()) sheet.rows.push_back(std::move(row));
  }
  return sheet;
}

Sheet PlsFindings::indicators(bool of_mode_b) const {
  const auto extend = [&](const Estimate& estimate, Sheet::Row& row) {
    const Construct& construct =
        *std::ranges::find(model_.constructs, estimate.lhs, &Construct::name);
    if (construct.is_mode_b != of_mode_b) return row.clear();
    row[2].is_marked = !of_mode_b && estimate.value < 0.708;
    row.push_back(number(find(of_mode_b ? "loading" : "weight", estimate.lhs, estimate.rhs).value));
    if (of_mode_b) row.push_back(below(find("indicator_vif", estimate.lhs, estimate.rhs).value, 5));
  };
  if (of_mode_b) {
    return listing(
        {"Mode B indicators", "", "a VIF of 5 or more.", {"construct", "indicator", "weight"}, 2},
        "weight", {"loading", "VIF"}, extend);
  }
  return listing(
      {"Mode A indicators", "", "a loading below 0.708.", {"construct", "indicator", "loading"}, 2},
      "loading", {"weight"}, extend);
}

Sheet PlsFindings::reliability() const {
  Sheet sheet{"Reliability and convergent validity",
              "",
              "a reliability below 0.7 or above 0.95, or an AVE below 0.5.",
              {"construct", "alpha", "rho_A", "rho_C", "AVE"}};
  for (const Construct& construct : model_.constructs) {
    if (!construct.is_scale()) continue;
    Sheet::Row& row = sheet.rows.emplace_back(1, Sheet::Cell{construct.name});
    for (const std::string_view kind : {"alpha", "rho_a", "rho_c"}) {
      const double value = find(kind, construct.name).value;
      row.push_back(number(value, value < 0.7 || value > 0.95));
    }
    row.push_back(at_least(find("ave", construct.name).value, 0.5));
  }
  return sheet;
}

Sheet PlsFindings::htmt() const {
  Sheet sheet =
      listing({"Discriminant validity: HTMT",
               "The highest first.",
               options_.bootstrap > 0 ? "0.85 or more, or an interval that reaches 0.9."
                                      : "0.85 or more; 0.9 is allowed for similar concepts.",
               {"construct", "construct", "HTMT"},
               2},
              "htmt", {}, [](const Estimate& estimate, Sheet::Row& row) {
                row.back().is_marked = estimate.ci_high >= 0.9;
                row[2].is_marked = estimate.value >= 0.85;
              });
  std::ranges::stable_sort(sheet.rows, std::greater{}, [&](const Sheet::Row& row) {
    return std::fmax(find("htmt", row[0].text, row[1].text).value, 0);
  });
  return sheet;
}

Sheet PlsFindings::fornell_larcker() const {
  Sheet sheet{"Discriminant validity: Fornell-Larcker",
              "The constructs' correlations, with √AVE on the diagonal.",
              "a correlation above the √AVE of either.",
              {""}};
  for (const Construct& own : model_.with_scores()) {
    sheet.header.push_back(own.name);
    Sheet::Row& row = sheet.rows.emplace_back(1, Sheet::Cell{own.name});
    const double own_root = find("sqrt_ave", own.name).value;
    for (const Construct& other : model_.with_scores()) {
      const double value = find("construct_correlation", other.name, own.name).value;
      const bool are_kin = model_.is_part_of(own, other) || model_.is_part_of(other, own);
      row.push_back(
          &own == &other
              ? number(own_root)
              : number(value,
                       !are_kin && std::abs(value) >
                                       std::fmin(own_root, find("sqrt_ave", other.name).value)));
    }
  }
  return sheet;
}

Sheet PlsFindings::cross_loadings() const {
  Sheet sheet{"Cross-loadings",
              "An indicator's own loading is in brackets.",
              "higher than a Mode A indicator's own loading.",
              {"indicator"}};
  for (const Construct& construct : model_.with_scores()) sheet.header.push_back(construct.name);
  for (const Construct& owner : model_.constructs) {
    for (const std::size_t item :
         owner.kind == Construct::Kind::measured ? owner.items : pls::Indices()) {
      const std::string& column = model_.columns[item];
      const double own = find("loading", owner.name, column).value;
      Sheet::Row& row = sheet.rows.emplace_back(1, Sheet::Cell{column});
      for (const Construct& other : model_.with_scores()) {
        const double value = find("cross_loading", other.name, column).value;
        const bool is_rival = !owner.is_mode_b && !model_.is_part_of(owner, other);
        row.push_back(std::isnan(value)
                          ? Sheet::Cell{fmt::format(
                                "[{}]", three_decimals(find("loading", other.name, column).value))}
                          : number(value, is_rival && std::abs(value) > std::abs(own)));
      }
    }
  }
  return sheet;
}

Sheet PlsFindings::prediction() const {
  Sheet sheet{"Prediction",
              fmt::format("Of held-out rows, in {} folds.", options_.predict_folds),
              "a Q² of 0 or less, or more error than the linear model has.",
              {"construct", "indicator", "Q²", "RMSE", "linear RMSE"},
              2};
  for (const Estimate& estimate : estimates_) {
    if (estimate.kind != "predict_rmse") continue;
    const double q2 = find("predict_q2", estimate.lhs, estimate.rhs).value;
    const double linear = find("predict_lm_rmse", estimate.lhs, estimate.rhs).value;
    sheet.rows.push_back({{estimate.lhs},
                          {estimate.rhs},
                          number(q2, q2 <= 0),
                          {fmt::format("{:#.4g}", estimate.value), estimate.value > linear},
                          {fmt::format("{:#.4g}", linear)}});
  }
  return sheet;
}

Sheet PlsFindings::tests(Sheet sheet, std::string_view kind) const {
  const double level = 1 - options_.confidence;
  sheet.marks = fmt::format("p below {:g}.", level);
  sheet.header.insert(sheet.header.end(),
                      {fmt::format("{:g}% by chance", 100 * options_.confidence), "p"});
  for (const Estimate& estimate : estimates_) {
    if (estimate.kind != kind) continue;
    Sheet::Row& row = sheet.rows.emplace_back(label_of(estimate, sheet.labels));
    row.insert(row.end(), {number(estimate.value), interval(estimate.null_low, estimate.null_high),
                           probability(estimate.p, estimate.p < level)});
  }
  return sheet;
}

std::vector<Sheet> PlsFindings::comparison(bool in_full) const {
  std::vector<Sheet> all{
      tests({"MICOM: compositional invariance",
             "The correlation of the two groups' scores. Compare paths only where it isn't marked.",
             "",
             {"construct", "correlation"}},
            "micom_correlation"),
      tests({"MICOM: equal means", "", "", {"construct", "difference"}}, "micom_mean"),
      tests({"MICOM: equal variances", "", "", {"construct", "log ratio"}}, "micom_variance"),
      tests({"Paths", "", "", {"path", "difference"}}, "path_difference")};
  if (!in_full) return all;
  all.push_back(
      tests({"Explained variance", "", "", {"construct", "difference in R²"}}, "r2_difference"));
  all.push_back(
      tests({"Total effects", "", "", {"effect", "difference"}}, "total_effect_difference"));
  return all;
}

std::vector<Sheet> PlsFindings::sheets(bool in_full) const {
  if (is_comparison()) return comparison(in_full);
  std::vector<Sheet> all{
      listing({"Paths",
               "An f² of 0.02, 0.15 or 0.35 counts as small, medium or large.",
               "a VIF of 5 or more.",
               {"path", "estimate"}},
              "path", {"f²", "VIF"},
              [&](const Estimate& path, Sheet::Row& row) {
                row.insert(row.end(), {number(find("f2", path.lhs, path.rhs).value),
                                       below(find("vif", path.lhs, path.rhs).value, 5)});
              }),
      listing({"Explained variance", "", "", {"construct", "R²"}}, "r2", {"adjusted"},
              [&](const Estimate& r2, Sheet::Row& row) {
                row.push_back(number(find("r2_adj", r2.lhs).value));
              }),
      reliability(),
      {"Model fit",
       "",
       "0.08 or more.",
       {"model", "SRMR"},
       1,
       {{{"saturated"}, below(find("srmr_saturated", "").value, 0.08)},
        {{"estimated"}, below(find("srmr", "").value, 0.08)}}},
      indicators(/*of_mode_b=*/false),
      indicators(/*of_mode_b=*/true),
      htmt(),
      prediction()};
  const std::size_t constructs = model_.with_scores().size();
  if (constructs <= (in_full ? widest_matrix : 8)) all.push_back(fornell_larcker());
  if (in_full && constructs <= widest_matrix) all.push_back(cross_loadings());
  if (in_full)
    all.push_back(listing({"Total effects", "", "", {"effect", "estimate"}}, "total_effect"));
  all.push_back(listing({"Indirect effects",
                         "Summed over all ways through other constructs.",
                         "",
                         {"effect", "estimate"}},
                        "indirect_effect"));
  all.push_back(listing({"Specific indirect effects", "", "", {"way", "estimate"}},
                        "specific_indirect_effect"));
  std::erase_if(all, [](const Sheet& sheet) { return sheet.rows.empty(); });
  return all;
}
}  // namespace whorl::report
