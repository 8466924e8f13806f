#pragma once
#include "whorl/sql/device/coprocessor.hpp"
#include "whorl/sql/expression/functions.hpp"
#include "whorl/sql/plan/explain.hpp"

namespace whorl::sql {
/// A query that is planned. All members are collective, and throw InputError on all ranks.
class Query {
 public:
  struct Options {
    GpuOptions gpu;
    bool is_for_all = false;  ///< Every rank gets the rows, and not the root alone.
    bool measures = false;    ///< Counts each step's rows and time.
  };
  struct Outcome {
    std::size_t rows = 0;
    /// In the order of the plan's lines, if it was measured or had a GPU.
    std::vector<std::pair<std::string, Actual>> steps;
    std::string plan;            ///< With what they did.
    double copying_seconds = 0;  ///< To and from this rank's GPU, if it was measured.
  };

  Query(std::string text, const Catalog& catalog, const Library& library = nullptr);

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  [[nodiscard]] std::string explain() const;
  /// Gives the rows to `take` in order, on the calling thread, for as long as it returns true.
  /// Without `take`, they are dropped where they are made. With it, and unless it measures, the
  /// context's checkpoint is used, which the caller must have identified.
  Outcome run(Context& context, const std::function<bool(const Batch&)>& take,
              const Options& options) const;

 private:
  Registry registry_;
  Plan plan_;
  Columns columns_;
  std::vector<Field> fields_;
};
}  // namespace whorl::sql
