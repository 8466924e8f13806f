#pragma once
#include <cmath>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"
#include "whorl/runtime/row_scan.hpp"

/// Partial least squares path modelling. docs/pls.md defines each estimate.
namespace whorl::pls {
struct Model;

/// A path model in lavaan's operators: `A =~ x1 + x2`, `B <~ x3 + x4`, `B ~ A`.
class Spec {
 public:
  static constexpr std::size_t max_bytes = std::size_t{1} << 20;

  /// Throws InputError, with `source` and the line, unless `text` is a model that can be fitted.
  explicit Spec(std::string_view text, const std::string& source = "the spec");

  /// The indicators, each once. Data has them in this order.
  [[nodiscard]] const std::vector<std::string>& columns() const;
  /// Where each of those is among `names`. Throws InputError, with the line and the nearest name.
  [[nodiscard]] std::vector<std::size_t> find_columns(std::span<const std::string> names) const;
  [[nodiscard]] const Model& model() const { return *model_; }

 private:
  std::shared_ptr<const Model> model_;
};

enum class Scheme : std::uint8_t { path, centroid, factorial };
enum class Procedure : std::uint8_t { lohmoller, wold };
enum class Missing : std::uint8_t { mean, drop };
enum class Interval : std::uint8_t { percentile, bias_corrected };

struct Options {
  Scheme scheme = Scheme::path;
  Procedure procedure = Procedure::lohmoller;
  bool consistent = false;
  double tolerance =
      1e-7;  ///< On the sum of the weights' changes. With 0, no fit fails to converge.
  int max_iterations = 3000;
  std::vector<std::string>
      dominant;  ///< Indicators whose constructs are turned to agree with them.

  std::vector<double> missing_values;  ///< Besides NaN.
  Missing missing = Missing::mean;

  int bootstrap = 0;
  Interval interval = Interval::percentile;
  double confidence = 0.95;
  int predict_folds = 0;
  bool by_group = false;                    ///< Also fit the rows of each label.
  std::vector<std::string> groups;          ///< If any: only these labels, in this order.
  std::vector<std::string> missing_labels;  ///< Besides blanks, NA and the missing values.
  int permutations = 1000;                  ///< For each pair of groups.
  std::uint64_t seed = 0;

  /// Sets the four choices from their spellings on the command line. Throws UsageError.
  void choose(std::string_view scheme_name, std::string_view procedure_name,
              std::string_view missing_name, std::string_view interval_name);
};

/// One row of the result. What doesn't apply is NaN or empty.
struct Estimate {
  std::string kind;
  std::string lhs;
  std::string rhs;
  double value = NAN;
  double se = NAN;
  double t = NAN;
  double p = NAN;
  double ci_low = NAN;
  double ci_high = NAN;
  double null_low = NAN;  ///< The range that chance would give a comparison of groups.
  double null_high = NAN;
  std::string group;  ///< Empty for all rows, and "a vs b" for a comparison.
};

/// How the rows of the whole table, or of a group, were used.
struct Sample {
  std::string group;
  std::size_t rows = 0;  ///< 0 if a covariance matrix came without.
  std::size_t dropped_rows = 0;
  std::size_t missing_cells = 0;
  int iterations = 0;
  std::size_t dropped_resamples = 0;
  std::size_t flipped_resamples = 0;  ///< In which some construct points the other way.
};

/// A score is the sum of weight × (value − shift − mean) over the indicators.
struct Scoring {
  std::vector<std::string> constructs;
  std::vector<double> shift;
  std::vector<double> mean;
  Matrix<double> weights;  ///< A row for each construct.
  std::vector<double> missing_values;
  Missing missing = Missing::mean;

  /// A row that Missing::drop leaves out gets NaN. Throws InputError on an infinite value.
  [[nodiscard]] Matrix<double> apply(MatrixView<const double> rows) const;
};

struct Result {
  std::vector<Estimate> estimates;
  std::vector<Sample> samples;        ///< All rows, then each group.
  std::vector<std::string> warnings;  ///< As the Observer heard them.
  Scoring scoring;                    ///< Of the fit to all rows.
};

/// Collective, and every rank gets the result. `table` has Spec::columns(), and under
/// Options::by_group a label for each row. Throws InputError, which names the cause, if the data
/// can't carry the model.
[[nodiscard]] Result fit(Context& context, RowScan& table, const Spec& spec,
                         const Options& options = {});

/// From the covariances or correlations of Spec::columns() in so many `rows`, or 0 if that is
/// unknown. What needs the rows themselves is a UsageError.
[[nodiscard]] Result fit_covariances(Context& context, MatrixView<const double> covariances,
                                     std::size_t rows, const Spec& spec,
                                     const Options& options = {});
}  // namespace whorl::pls
