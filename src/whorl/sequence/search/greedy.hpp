#pragma once
#include "whorl/sequence/search/flank.hpp"
#include "whorl/sequence/search/path.hpp"

namespace whorl::search {
/// X-drop extension for linear gap costs (Zhang and others, 2000): for each number of differences,
/// the furthest point on each diagonal. Ambiguous letters differ from all. Ties go as in BLAST+.
class Greedy {
 public:
  Greedy(const Costs& costs, const Memory& memory)
      : costs_(costs), reaches_(memory), fronts_(memory) {}

  /// Its score is doubled, which makes it whole.
  Extension extend(Flanks& flanks, int drop);
  /// Adds the blocks of the last extension, from its end backward.
  void trace(Path& path) const;

 private:
  /// The points of one number of differences. A diagonal is the query's letters less the subject's.
  struct Front {
    std::ptrdiff_t origin = 0;  ///< Where diagonal 0 would be in reaches_.
    std::int64_t best = 0;      ///< The best score so far.
  };

  Costs costs_;
  List<int> reaches_;  // In the subject.
  List<Front> fronts_;
  std::size_t best_front_ = 0;
  int best_diagonal_ = 0;
  int best_reach_ = 0;
};
}  // namespace whorl::search
