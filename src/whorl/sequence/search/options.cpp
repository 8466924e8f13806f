#include <fmt/format.h>

#include <cmath>

#include "whorl/core/words.hpp"
#include "whorl/sequence/search/protein/significance.hpp"
#include "whorl/sequence/search/search.hpp"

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

void refuse_if(bool is_given, std::string_view what, std::string_view task) {
  if (is_given) throw UsageError(fmt::format("{} is only for {}", what, task));
}

void settle_for_dna(Options& options) {
  refuse_if(!options.matrix.empty(), "a matrix", "blastp");
  refuse_if(options.adjustment > Adjustment::none, "composition-based adjustment", "blastp");
  refuse_if(options.word_threshold.has_value(), "a threshold for words", "blastp");
  refuse_if(options.hit_window > 0, "a window for two words", "blastp");
  refuse_if(options.seg, "SEG", "blastp");
  refuse_if(options.soft_masking == false, "hard masking",
            "blastp; DUST masks seeds, and never an extension");
  const Defaults& task = by_task.at(static_cast<std::size_t>(options.task));
  const Costs costs{
      within(options.reward.value_or(task.costs.match), 1, 30, "reward"),
      -within(options.penalty.value_or(-task.costs.mismatch), -30, -1, "penalty"),
      within(options.gap_open.value_or(task.costs.gap_open), 0, 1000, "cost of opening a gap"),
      within(options.gap_extend.value_or(task.costs.gap_extend), 0, 1000,
             "cost of extending a gap")};
  (void)gapped_statistics(costs);
  options.dust = options.dust.value_or(task.dust);
  options.word_size = within(options.word_size.value_or(task.word_size), 4, 1000, "word size");
  options.reward = costs.match;
  options.penalty = -costs.mismatch;
  options.gap_open = costs.gap_open;
  options.gap_extend = costs.gap_extend;
}

void settle_for_proteins(Options& options) {
  refuse_if(options.reward || options.penalty, "a reward or penalty", "DNA");
  refuse_if(options.dust == true, "DUST", "DNA; proteins have SEG");
  refuse_if(options.strand != Strand::both, "a strand", "DNA");
  const auto matrix = sequence::matrix_named(options.matrix.empty() ? "BLOSUM62" : options.matrix);
  const protein::Significance known(matrix.name, options.gap_open.value_or(matrix.gap_open),
                                    options.gap_extend.value_or(matrix.gap_extend));
  options.matrix = matrix.name;
  options.gap_open = known.gapped.gap_open;
  options.gap_extend = known.gapped.gap_extend;
  options.adjustment = options.adjustment.value_or(Adjustment::conditional);
  options.word_size = within(options.word_size.value_or(3), 2, 7, "word size for proteins");
  options.word_threshold =
      within(options.word_threshold.value_or(matrix.word_threshold), 1, 100, "threshold for words");
  options.hit_window =
      within(options.hit_window.value_or(matrix.hit_window), 0, 1000, "window for two words");
  options.soft_masking = options.soft_masking.value_or(false);
}
}  // namespace

Task task_named(std::string_view text) {
  return static_cast<Task>(
      place_among({"megablast", "blastn", "blastn-short", "blastp"}, text, "task"));
}

Strand strand_named(std::string_view text) {
  return static_cast<Strand>(place_among({"both", "plus", "minus"}, text, "strand"));
}

Options settled(Options options) {
  if (!std::isfinite(options.evalue) || options.evalue <= 0)
    throw UsageError("the E-value must be a number above 0");
  within(options.min_identity, 0.0, 100.0, "least identity");
  within(options.min_coverage, 0.0, 100.0, "least coverage");
  if (options.max_subjects == 0 || options.max_hits_per_subject == 0)
    throw UsageError("a limit on subjects or hits must be at least 1");
  (options.task == Task::blastp ? settle_for_proteins : settle_for_dna)(options);
  return options;
}
}  // namespace whorl::search
