#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/sql/plan/plan.hpp"

namespace whorl::sql {
/// A query that is planned. All members are collective, and throw InputError on all ranks.
class Query {
 public:
  Query(std::string text, const Catalog& catalog);

  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }
  /// Gives the rows to `take` in order, on the root's calling thread, for as long as it returns
  /// true. Returns how many there were.
  std::size_t run(Context& context, const std::function<bool(const Batch&)>& take) const;
  /// The same on every rank.
  void run_for_all(Context& context, const std::function<bool(const Batch&)>& take) const;
  [[nodiscard]] std::string explain() const;
  /// As explain(), with what each step did in a run.
  [[nodiscard]] std::string analyze(Context& context) const;

 private:
  std::size_t run(Context& context, const std::function<bool(const Batch&)>& take,
                  bool is_for_all) const;

  Registry registry_;
  Plan plan_;
  Columns columns_;
  std::vector<Field> fields_;
};
}  // namespace whorl::sql
