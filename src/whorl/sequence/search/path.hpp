#pragma once
#include "whorl/sequence/search/rules.hpp"
#include "whorl/sequence/search/strands.hpp"

namespace whorl::search {
/// An alignment: its blocks in order, with gaps between them.
using Path = std::vector<Block>;

[[nodiscard]] inline Box box_of(std::span<const Block> path) {
  return {begin_of(path.front()), end_of(path.back())};
}

/// Drops empty blocks, and joins those that no gap parts.
void tidy(Path& path);
/// Leaves out the columns before the first at which both sequences have got to `point`.
void cut_before(Path& path, Point point);
/// Leaves out the others.
void cut_after(Path& path, Point point);

/// Greedy extension scatters gaps, since they cost nothing to open. This gathers them as BLAST+
/// does, and keeps the ends.
void gather_gaps(const Strands& strands, Path& path);

/// Shortens it to its best part, which may be none, and lengthens that over any matches.
void keep_best_part(const Rules& rules, const Strands& strands, Path& path);

struct Counts {
  int score = 0;
  std::uint32_t columns = 0;
  std::uint32_t identities = 0;
  std::uint32_t gap_letters = 0;
  std::uint32_t gaps = 0;
  std::uint32_t unused = 0;  ///< In place of padding, as checkpoints hold these bytes.
};
[[nodiscard]] Counts count_columns(const Rules& rules, const Strands& strands, const Path& path);

/// The first run of `enough` matches in a block, or else its longest.
[[nodiscard]] Block longest_matches(const Strands& strands, const Block& block,
                                    std::size_t enough = SIZE_MAX);
}  // namespace whorl::search
