#pragma once
#include <optional>

#include "whorl/learn/pls/fit.hpp"
#include "whorl/learn/pls/weigher.hpp"

namespace whorl::pls {
/// What all parts of one run share.
struct Study {
  Context& context;
  const Model& model;
  const Options& options;
  std::string table_name;
  Result result;

  /// `group` may be empty in these.
  void warn(const std::string& group, const std::string& message);
  [[noreturn]] void refuse(const std::string& group, const std::string& cause) const;
};

/// The rows of the whole table or of some groups, and their fit. All members that aren't const are
/// collective.
class Population {
 public:
  /// Surveys the rows. Throws InputError if there are too few, or a column is of no use.
  Population(Study& study, RowScan& table, Sieve sieve, MatrixView<const double> head,
             std::string group);
  Population(const Population&) = delete;
  Population& operator=(const Population&) = delete;

  /// Throws InputError on a Fault.
  void estimate();
  [[nodiscard]] Weigher& weigher();
  /// Frees the rows, if they are held.
  void let_go() { weigher_.reset(); }

  [[nodiscard]] Study& study() const { return study_; }
  [[nodiscard]] const std::string& group() const { return group_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const Fit& fit() const { return fit_; }
  /// How many each product has.
  [[nodiscard]] const Indices& factors() const { return factors_; }
  /// How many numbers Fit::write_forms sets for a tile of samples.
  [[nodiscard]] std::size_t forms_size() const;

 private:
  void check_columns() const;

  Study& study_;
  RowScan& table_;
  Sieve sieve_;
  std::string group_;
  Survey survey_;
  Fit fit_;
  Indices factors_;
  std::unique_ptr<Weigher> weigher_;
};
}  // namespace whorl::pls
