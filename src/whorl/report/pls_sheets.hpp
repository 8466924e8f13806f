#pragma once
#include <map>

#include "whorl/learn/pls/model.hpp"
#include "whorl/learn/pls/pls.hpp"
#include "whorl/report/sheet.hpp"

namespace whorl::report {
/// The estimates of all rows, of a group, or of a comparison.
class PlsFindings {
 public:
  PlsFindings(const pls::Model& model, const pls::Options& options,
              std::span<const pls::Estimate> estimates);

  /// One for each of the result's groups, in order. They refer to it.
  [[nodiscard]] static std::vector<PlsFindings> of(const pls::Model& model,
                                                   const pls::Options& options,
                                                   const pls::Result& result);

  [[nodiscard]] const std::string& group() const { return estimates_.front().group; }
  [[nodiscard]] bool is_comparison() const { return estimates_.front().kind != "weight"; }
  /// If there is none, one that is all NaN.
  [[nodiscard]] const pls::Estimate& find(std::string_view kind, std::string_view lhs,
                                          std::string_view rhs = "") const;

  /// With the usual thresholds marked. `in_full` adds those that are too much for a terminal.
  [[nodiscard]] std::vector<Sheet> sheets(bool in_full) const;

 private:
  using Extend = std::function<void(const pls::Estimate&, Sheet::Row&)>;
  /// A row for each estimate of a `kind`. `extend` adds its `further` columns, or clears it.
  [[nodiscard]] Sheet listing(Sheet sheet, std::string_view kind,
                              const std::vector<std::string>& further = {},
                              const Extend& extend = {}) const;
  [[nodiscard]] Sheet indicators(bool of_mode_b) const;
  [[nodiscard]] Sheet reliability() const;
  [[nodiscard]] Sheet htmt() const;
  [[nodiscard]] Sheet fornell_larcker() const;
  [[nodiscard]] Sheet cross_loadings() const;
  [[nodiscard]] Sheet prediction() const;
  [[nodiscard]] Sheet tests(Sheet sheet, std::string_view kind) const;
  [[nodiscard]] std::vector<Sheet> comparison(bool in_full) const;

  const pls::Model& model_;
  const pls::Options& options_;
  std::span<const pls::Estimate> estimates_;
  std::map<std::array<std::string_view, 3>, const pls::Estimate*> index_;
};

/// To three decimals, and NaN as nothing.
[[nodiscard]] std::string three_decimals(double value);
}  // namespace whorl::report
