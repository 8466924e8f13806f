#pragma once
#include "whorl/sequence/search/found.hpp"
#include "whorl/sequence/search/shortlist.hpp"

namespace whorl::search {
/// Gathers the alignments of some queries from all tiles, and makes the result of them.
class Ranking {
 public:
  Ranking(const Rules& rules, const Strands& strands, const Memory& memory);

  void add(std::span<const Alignment> alignments, std::span<const Block> blocks);
  /// Gives each of the `queries` to `take`, and is then empty. No others have been added.
  void finish(Range queries, const std::function<void(const QueryHits&)>& take);

 private:
  struct Entry {
    std::size_t query = 0;
    Alignment alignment;
  };

  [[nodiscard]] Hit hit_of(const Alignment& alignment, const SearchSpace& space);

  const Rules& rules_;
  const Strands& strands_;
  Memory memory_;
  List<Entry> entries_;
  List<Block> blocks_;
  List<Alignment> of_query_;
  Cover cover_;
  Shortlist shortlist_;
};
}  // namespace whorl::search
