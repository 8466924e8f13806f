#include <fmt/format.h>

#include <cmath>

#include "whorl/core/words.hpp"
#include "whorl/sequence/search/search.hpp"
#include "whorl/sequence/search/statistics.hpp"

namespace whorl::search {
namespace {
struct Defaults {
  bool dust;
  int word_size;
  Costs costs;
};
constexpr std::array<Defaults, 3> by_task{
    {{true, 28, {1, 2, 0, 0}}, {true, 11, {2, 3, 5, 2}}, {false, 7, {1, 3, 5, 2}}}};

template <class T>
T within(T value, T least, T most, std::string_view what) {
  if (least <= value && value <= most) return value;
  throw UsageError(fmt::format("the {} must be from {} to {}, not {}", what, least, most, value));
}
}  // namespace

Task task_named(std::string_view text) {
  return static_cast<Task>(place_among({"megablast", "blastn", "blastn-short"}, text, "task"));
}

Strand strand_named(std::string_view text) {
  return static_cast<Strand>(place_among({"both", "plus", "minus"}, text, "strand"));
}

Options settled(Options options) {
  const Defaults& task = by_task.at(static_cast<std::size_t>(options.task));
  if (!std::isfinite(options.evalue) || options.evalue <= 0)
    throw UsageError("the E-value must be a number above 0");
  const Costs costs{
      within(options.reward.value_or(task.costs.match), 1, 30, "reward"),
      -within(options.penalty.value_or(-task.costs.mismatch), -30, -1, "penalty"),
      within(options.gap_open.value_or(task.costs.gap_open), 0, 1000, "cost of opening a gap"),
      within(options.gap_extend.value_or(task.costs.gap_extend), 0, 1000,
             "cost of extending a gap")};
  (void)gapped_statistics(costs);
  within(options.min_identity, 0.0, 100.0, "least identity");
  within(options.min_coverage, 0.0, 100.0, "least coverage");
  if (options.max_subjects == 0 || options.max_hits_per_subject == 0)
    throw UsageError("a limit on subjects or hits must be at least 1");
  options.dust = options.dust.value_or(task.dust);
  options.word_size = within(options.word_size.value_or(task.word_size), 4, 1000, "word size");
  options.reward = costs.match;
  options.penalty = -costs.mismatch;
  options.gap_open = costs.gap_open;
  options.gap_extend = costs.gap_extend;
  return options;
}
}  // namespace whorl::search
