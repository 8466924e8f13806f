#include "whorl/sequence/search/protein/rules.hpp"

#include <cmath>
#include <numbers>

#include "whorl/sequence/search/protein/seg.hpp"

namespace whorl::search::protein {
using std::numbers::ln2;

Rules::Rules(const Options& given)
    : options(settled(given)),
      matrix(sequence::matrix_named(options.matrix)),
      significance(matrix.name, options.gap_open.value_or(0), options.gap_extend.value_or(0)),
      adjustment(options.adjustment.value_or(Adjustment::none)),
      sketch_evalue(std::max(options.evalue, Options().evalue) *
                    (adjustment > Adjustment::scale ? 5 : 1)),
      lambda(ungapped_statistics(matrix.scores, {}).lambda) {}

double Rules::from_bits(double bits) const {
  return bits * ln2 / significance.gapped.statistics.lambda;
}

Queries::Queries(Context& context, const Rules& rules, const sequence::Residues& given,
                 const sequence::Records& database)
    : all(given), scored(given.parts().residues), seeded(scored) {
  context.cluster().together([&] {
    limits = Buffer<QueryLimits>(all.records(), context.memory());
    masked_ = Buffer<std::uint8_t>(rules.options.seg ? all.letters() : 0, context.memory());
  });
  if (rules.options.seg) seeded = masked_;
  if (rules.options.soft_masking != true) scored = seeded;
  std::size_t shortest = SIZE_MAX;
  context.memory().for_runs(database.records(), [&](Range run) {
    for (std::size_t record = run.begin; record < run.end; ++record)
      shortest = std::min(shortest, database.range_of(record).size());
  });
  context.for_ranges_or_stop(all.records(), 16, [&](Range run) {
    for (std::size_t query = run.begin; query < run.end; ++query) {
      const Range range = all.range_of(query);
      if (rules.options.seg)
        std::ranges::copy(masked(all.in(range), query_seg), &masked_[range.begin]);
      const ScoreStatistics own =
          ungapped_statistics(rules.matrix.scores, scored.subspan(range.begin, range.size()));
      // In a small database, a hit below 22 bits may be significant already.
      auto trigger = static_cast<int>((22 * ln2 + std::log(own.k)) / own.lambda);
      while (trigger > 1 && rules.significance.evalue(trigger, range.size(), shortest,
                                                      database.letters()) <= rules.sketch_evalue)
        --trigger;
      limits[query] = {trigger, static_cast<int>(std::ceil(7 * ln2 / own.lambda))};
    }
  });
}
}  // namespace whorl::search::protein
