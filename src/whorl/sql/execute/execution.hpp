#pragma once
#include <atomic>
#include <map>

#include "whorl/runtime/context.hpp"
#include "whorl/sql/device/coprocessor.hpp"
#include "whorl/sql/execute/key_set.hpp"
#include "whorl/sql/execute/logbook.hpp"
#include "whorl/sql/plan/explain.hpp"

namespace whorl::sql {
/// One run of a plan. Its members are collective, and throw on all ranks.
class Execution {
 public:
  /// Gives it the batches of one morsel.
  using Pull = std::function<void(const Emit&)>;
  /// Called on any thread, for each of this rank's morsels. Places count all morsels of a flow.
  using Work = std::function<void(std::size_t place, const Pull&)>;
  /// The bin of each row of a batch.
  using Binning = std::function<Picks(const Batch&)>;

  /// `logbook` is null for a run that is not saved.
  Execution(Context& context, const GpuOptions& options, bool measures, Logbook* logbook);

  /// Does all that must come before the plan's first row, such as building hash tables.
  [[nodiscard]] Flow open(const Plan& plan, const KeyFilters& filters = {});

  /// `work` must leave all that it makes in the store, for a checkpoint to stand in for it. The
  /// morsels run in waves that grow to `widest`, for as long as goes_on() says so after each. That
  /// may replace the store.
  void drain(const Flow& flow, const std::shared_ptr<Store>& store, const Work& work,
             std::size_t widest = SIZE_MAX, const std::function<bool()>& goes_on = nullptr);
  /// A bin for each morsel.
  [[nodiscard]] std::shared_ptr<Store> keep(const Flow& flow);
  /// The bins are below `count`, and each ends on one rank.
  [[nodiscard]] std::shared_ptr<Store> partition(const Flow& flow, std::size_t count,
                                                 const Binning& binning);

  /// Says how a node was carried out.
  void note(const Node& node, std::string method);
  [[nodiscard]] Actual actual(const Node& node);

  [[nodiscard]] Context& context() const { return context_; }
  /// Null without a GPU.
  [[nodiscard]] Coprocessor* coprocessor() const { return coprocessor_.get(); }
  [[nodiscard]] Logbook* logbook() const { return logbook_; }
  [[nodiscard]] Cluster& cluster() const { return context_.cluster(); }
  [[nodiscard]] const Memory& memory() const { return context_.memory(); }

 private:
  struct Counts {
    std::atomic<std::uint64_t> rows = 0;
    std::atomic<std::uint64_t> nanoseconds = 0;
    std::string method;
  };

  Flow open_step(const Plan& plan, const KeyFilters& filters);
  Flow open_append(const Node& node, const KeyFilters& filters);
  Flow open_recursion(const Node& node);
  Flow open_once(const Plan& plan);
  void run_morsels(const Source& source, std::size_t first_place, Range places, const Work& work);

  Context& context_;
  bool measures_;
  Logbook* logbook_;
  std::shared_ptr<void> reserved_;
  std::unique_ptr<Coprocessor> coprocessor_;
  std::map<const Node*, Counts> counts_;
  std::map<const Node*, StorePointer> kept_;
  std::map<int, Batch> last_rounds_;
  const Node* opening_ = nullptr;
  bool is_in_round_ = false;
};

/// Gives a morsel's rows to `take` in runs of about so many, until it has had the `most`.
void in_runs(const Execution::Pull& pull, std::size_t rows,
             const std::function<void(const Batch&)>& take, std::size_t most = SIZE_MAX);
/// How many hash partitions suit a node's rows.
[[nodiscard]] std::size_t partitions_for(double rows);
/// Those that are about one of these columns.
[[nodiscard]] KeyFilters filters_on(const KeyFilters& filters, const Columns& columns);

// The operators. Their flows have at least the node's columns.
[[nodiscard]] Flow open_scan(Execution& execution, const Node& node, const KeyFilters& filters);
[[nodiscard]] Flow open_join(Execution& execution, const Node& node, const KeyFilters& filters);
[[nodiscard]] Flow open_aggregate(Execution& execution, const Node& node,
                                  const KeyFilters& filters);
[[nodiscard]] Flow open_window(Execution& execution, const Node& node, const KeyFilters& filters);
/// Only the first `count` rows of the node need be there.
[[nodiscard]] Flow open_sort(Execution& execution, const Node& node, const KeyFilters& filters);
/// Leaves the rows that pass all conditions in turn, with these columns.
[[nodiscard]] Flow filtered(Flow flow, const Exprs& conditions, const Columns& columns);
[[nodiscard]] Flow limited(Execution& execution, const Flow& input, std::size_t offset,
                           std::size_t count);
}  // namespace whorl::sql
