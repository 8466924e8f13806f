#include "whorl/sequence/search/rules.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace whorl::search {
Rules::Rules(const Options& given)
    : options(settled(given)),
      sought_evalue(std::max(options.evalue, Options().evalue)),
      dust(options.dust == true),
      word_size(static_cast<std::size_t>(options.word_size.value_or(0))),
      costs{options.reward.value_or(0), -options.penalty.value_or(0), options.gap_open.value_or(0),
            options.gap_extend.value_or(0)},
      statistics(gapped_statistics(costs)),
      separation(options.task == Task::megablast ? 6 : 50) {
  for (unsigned letter = 1; letter <= sequence::any_base; ++letter) {
    const double bases = std::popcount(letter);
    agreement[letter] =
        static_cast<std::int8_t>(std::lround((costs.match - (bases - 1) * costs.mismatch) / bases));
  }
  using std::numbers::ln2;
  const ScoreStatistics ungapped = ungapped_statistics(costs);
  ungapped_drop = static_cast<int>(std::ceil(20 * ln2 / ungapped.lambda));
  trigger = static_cast<int>((27 * ln2 + std::log(ungapped.k)) / ungapped.lambda);
  first_drop =
      static_cast<int>((options.task == Task::megablast ? 25 : 30) * ln2 / statistics.lambda);
  final_drop = static_cast<int>(100 * ln2 / statistics.lambda);
}
}  // namespace whorl::search
