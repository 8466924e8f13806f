#include "whorl/learn/pls/population.hpp"

#include <fmt/format.h>

#include <numeric>

#include "whorl/core/words.hpp"

namespace whorl::pls {
namespace {
std::string in_group(const std::string& group, const std::string& text) {
  return group.empty() ? text : fmt::format("group {}: {}", shown(group), text);
}
}  // namespace

void Study::warn(const std::string& group, const std::string& message) {
  context.observer().warning(result.warnings.emplace_back(in_group(group, message)));
}

void Study::refuse(const std::string& group, const std::string& cause) const {
  throw InputError(table_name + (table_name.empty() ? "" : ": ") + in_group(group, cause) +
                   (group.empty() ? "" : "; --groups picks the groups to fit"));
}

Population::Population(Study& study, RowScan& table, Sieve sieve, MatrixView<const double> head,
                       std::string group)
    : study_(study),
      table_(table),
      sieve_(std::move(sieve)),
      group_(std::move(group)),
      survey_(take_survey(study.context, table, sieve_, head)),
      fit_(study.model, study.options, survey_.layout) {
  check_columns();
  for (const std::size_t product : study.model.products)
    factors_.push_back(study.model.constructs[product].parts.size());
}

void Population::check_columns() const {
  const std::size_t all_rows = survey_.rows + survey_.dropped_rows;
  const auto refuse_if = [&](bool is_faulty, std::size_t column, const std::string& fault) {
    if (is_faulty)
      study_.refuse(group_,
                    fmt::format("the indicator {} {}", shown(study_.model.columns[column]), fault));
  };
  for (std::size_t column = 0; column < sieve_.columns; ++column) {
    refuse_if(all_rows > 0 && survey_.gaps[column] == all_rows, column,
              "has no values: all are missing");
  }
  if (survey_.rows < 3) {
    study_.refuse(group_, fmt::format("a fit needs at least 3 rows, and it has {}{}", survey_.rows,
                                      survey_.dropped_rows > 0 ? " without a missing value" : ""));
  }
  for (std::size_t column = 0; column < sieve_.columns; ++column) {
    const double least = survey_.least[column];
    const double most = survey_.most[column];
    refuse_if(std::isinf(least) || std::isinf(most), column, "has an infinite value");
    refuse_if(least == most, column,
              fmt::format("is constant: it is {} in all rows that are used", least));
    refuse_if(
        most - least > 1e140 || most - least < 1e-140, column,
        fmt::format("runs from {} to {}, and can't be squared; give it another unit", least, most));
  }
}

std::size_t Population::forms_size() const {
  return std::reduce(factors_.begin(), factors_.end()) * survey_.layout.width() * tile_samples;
}

Weigher& Population::weigher() {
  if (!weigher_) weigher_ = make_weigher(study_.context, table_, sieve_, survey_);
  return *weigher_;
}

void Population::estimate() {
  const auto require = [&](Fault fault) {
    if (fault) study_.refuse(group_, fit_.explain(fault));
  };
  fit_.moments().take_cells({survey_.cells.data()});
  if (!factors_.empty()) {
    require(fit_.estimate_scores());
    Matrix<double> forms(1, forms_size());
    fit_.write_forms({forms.values().data(), tile_samples});
    const auto report = [&](double done) {
      study_.context.report({"multiplying scores", "", done, 1});
    };
    const auto sums =
        weigher().weigh({{.rows = survey_.rows}, {0, 1}, {0, 1}, factors_, forms.view(), report});
    fit_.moments().take_products({sums.values().data(), tile_samples});
  }
  require(fit_.estimate());
}
}  // namespace whorl::pls
