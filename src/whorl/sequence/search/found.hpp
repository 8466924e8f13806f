#pragma once
#include "whorl/sequence/search/cover.hpp"
#include "whorl/sequence/search/path.hpp"

namespace whorl::search {
struct Alignment {
  Box box;
  Counts counts;
  Range blocks;  ///< In the list that goes with it.
};

/// BLAST's order: by falling score, and then by place.
[[nodiscard]] inline bool is_better(const Alignment& one, const Alignment& other) {
  const auto key = [](const Alignment& own, const Alignment& rival) {
    return std::tie(rival.counts.score, own.box.begin.subject, rival.box.end.subject,
                    own.box.begin.query, rival.box.end.query, rival.counts.identities,
                    own.counts.gaps, own.blocks.begin);
  };
  return key(one, other) < key(other, one);
}

/// Of those that have the same `corner`, calls lose(alignment, best) for all but the best. That
/// sets its score to 0 to drop it.
template <class Lose>
void part_common(List<Alignment>& alignments, Point Box::* corner, const Lose& lose) {
  std::ranges::sort(alignments, [&](const Alignment& one, const Alignment& other) {
    return one.box.*corner != other.box.*corner ? one.box.*corner < other.box.*corner
                                                : is_better(one, other);
  });
  for (const Alignment* best = nullptr; Alignment& alignment : alignments) {
    if (best != nullptr && best->box.*corner == alignment.box.*corner) {
      lose(alignment, *best);
    } else {
      best = &alignment;
    }
  }
  alignments.erase_if([](const Alignment& alignment) { return alignment.counts.score == 0; });
}

/// Keeps the best of those that share a beginning or an end, the best first.
inline void drop_common_ends(List<Alignment>& alignments) {
  for (const auto corner : {&Box::begin, &Box::end})
    part_common(alignments, corner,
                [](Alignment& loser, const Alignment&) { loser.counts.score = 0; });
  std::ranges::sort(alignments, is_better);
}

/// They must be in order.
inline void drop_hidden(List<Alignment>& alignments, Cover& cover) {
  cover.reset(alignments.size());
  for (Alignment& alignment : alignments) {
    if (cover.hides(alignment.box, alignment.counts.score)) {
      alignment.counts.score = 0;
    } else {
      cover.add(alignment.box, alignment.counts.score);
    }
  }
  alignments.erase_if([](const Alignment& alignment) { return alignment.counts.score == 0; });
}
}  // namespace whorl::search
