#pragma once
#include <vector>

#include "whorl/sequence/residues.hpp"

namespace whorl::pairwise {
/// Pairs that follow each other in the result: some whole rows, or a part of one.
struct PairBlock {
  Range queries;
  Range targets;
  bool is_triangle = false;  ///< A query meets only later targets.

  [[nodiscard]] Range targets_of(std::size_t query) const {
    return {is_triangle ? std::max(targets.begin, query + 1) : targets.begin, targets.end};
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (std::size_t query = queries.begin; query < queries.end; ++query) {
      for (std::size_t target = targets_of(query).begin; target < targets.end; ++target)
        visit(query, target);
    }
  }
};

struct AllPairs {
  /// Throws InputError if they are too many.
  AllPairs(const sequence::Records& queries, const sequence::Records& targets, bool is_triangle);

  std::size_t count = 0;
  double cells = 0;
  std::vector<PairBlock> blocks;  ///< They depend on the lengths alone.
};
}  // namespace whorl::pairwise
