// Rows are sorted by the hashes of their keys, and each run is reduced.
#include <numeric>

#include "whorl/precision/exact_digits.hpp"
#include "whorl/sql/device/steps.hpp"
#include "whorl/sql/expression/totals.hpp"

namespace whorl::sql::device {
namespace {
class Grouping final : public Step {
 public:
  Grouping(std::vector<std::size_t> keys, const std::vector<AggregateCall>& calls,
           std::vector<std::vector<std::size_t>> arguments)
      : keys_(std::move(keys)), calls_(calls), arguments_(std::move(arguments)) {
    work = 8.0 * static_cast<double>(keys_.size());
    for (const AggregateCall& call : calls)
      work += call.partial == Partial::exact ? 4.0 * static_cast<double>(call.type.width()) : 2;
    scratch_bytes =
        std::ranges::count(calls, Partial::exact, &AggregateCall::partial) > 0 ? 176 : 96;
    ends_on_host = true;
  }

  bool upload(const Workshop& /*workshop*/) override { return true; }

  void run(const Workshop& workshop, const GpuBatch& batch, const Outlet& outlet) override {
    const GpuBatch keys = batch.arranged(keys_);
    const Groups groups =
        workshop.kernels->group(keys.table(workshop.gpu), batch.rows, workshop.trouble.data());
    Batch result = workshop.take(keys, groups.firsts).download(workshop.gpu);
    for (std::size_t at = 0; at < calls_.size(); ++at)
      result.columns.push_back(
          partials(workshop, groups, calls_[at].partial,
                   arguments_[at].empty() ? nullptr : &batch.columns[arguments_[at][0]]));
    // The CPU meets groups in the order of their first rows.
    const Picks firsts = to_host(workshop.gpu, groups.firsts);
    Picks order(firsts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](std::uint32_t group) { return firsts[group]; });
    outlet.land(result.take(order));
  }

 private:
  static Vector partials(const Workshop& workshop, const Groups& groups, Partial partial,
                         const GpuVector* values) {
    const Cells cells = values != nullptr ? values->cells() : Cells{};
    if (picks_a_value(partial) && values != nullptr) {
      const int sign = partial == Partial::least ? -1 : partial == Partial::greatest ? 1 : 0;
      return workshop.take(*values, workshop.kernels->pick(groups, cells, sign))
          .download(workshop.gpu);
    }
    const auto totals =
        workshop.kernels->total(groups, cells, partial == Partial::total, workshop.trouble.data());
    if (partial == Partial::count)
      return states_of<Count>(totals, [](const Total& total) { return Count{total.count}; });
    if (partial == Partial::total)
      return states_of<WholeTotal>(
          totals, [](const Total& total) { return WholeTotal{total.sum, total.count}; });
    std::vector<LazyExactSum> sums;
    for (const Total& total : totals) sums.push_back({total.count, {}, {ExactSum()}});
    for (std::size_t term = 0; values != nullptr && term < values->type.width() / sizeof(double);
         ++term) {
      const auto [keys, amounts] =
          workshop.kernels->add_exactly(groups, cells, term, workshop.trouble.data());
      for (std::size_t at = 0; at < keys.size(); ++at)
        sums[keys[at] >> 8].total[0].add_scaled(
            amounts[at], ExactSum::lowest_exponent +
                             whorl::detail::exact_digit_bits * static_cast<int>(keys[at] & 0xff));
    }
    return states_of<LazyExactSum>(sums, std::identity{});
  }

  std::vector<std::size_t> keys_;
  const std::vector<AggregateCall>& calls_;
  std::vector<std::vector<std::size_t>> arguments_;
};
}  // namespace

StepPointer grouping(const Columns& layout, std::vector<std::size_t> keys,
                     const std::vector<AggregateCall>& calls,
                     std::vector<std::vector<std::size_t>> arguments) {
  if (std::ranges::count(calls, Partial::none, &AggregateCall::partial) > 0 ||
      std::ranges::any_of(layout,
                          [](const Column& one) { return one.type.kind == Kind::interval; }))
    return nullptr;
  return std::make_unique<Grouping>(std::move(keys), calls, std::move(arguments));
}
}  // namespace whorl::sql::device
