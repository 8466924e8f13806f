#pragma once
#include <map>

#include "whorl/report/page.hpp"
#include "whorl/sequence/pairwise/pairwise.hpp"

namespace whorl::report {
/// Tallies pairs as they come, and keeps only the best.
class PairwisePage {
 public:
  PairwisePage(sequence::Records queries, sequence::Records targets, bool has_identities)
      : queries_(std::move(queries)),
        targets_(std::move(targets)),
        has_identities_(has_identities) {}

  void add(std::span<const pairwise::Pair> pairs);
  [[nodiscard]] Page finish(const std::string& title, const pairwise::Summary& summary) const;

 private:
  sequence::Records queries_;
  sequence::Records targets_;
  bool has_identities_;
  std::map<int, std::size_t> by_score_;
  std::map<int, std::size_t> by_percent_;
  std::vector<pairwise::Pair> best_;
};
}  // namespace whorl::report
