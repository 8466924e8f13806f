#pragma once
#include "whorl/sequence/two_bits.hpp"

/// The Burrows-Wheeler transform of a reference followed by its reverse complement, for either
/// device. Row 0 is the empty suffix. The row of the whole text has no base before it, and holds A.
namespace whorl::align {
/// 64 rows, with all that a step needs in half a cache line.
struct alignas(32) RowBlock {
  std::uint64_t high = 0;  ///< The two bits of the base before each row's suffix.
  std::uint64_t low = 0;
  std::uint64_t sampled = 0;  ///< The rows whose positions are stored.
  /// Since the last Milestone: the rows that are sampled, that have at least C, at least G, and T.
  std::uint16_t before[4] = {};
};

/// The same counts from row 0.
struct alignas(32) Milestone {
  static constexpr std::uint64_t rows = 1 << 16;
  std::uint64_t before[4] = {};
};

/// The rows that begin with some bases.
struct Interval {
  std::uint64_t first = 0;
  std::uint64_t size = 0;
  std::uint64_t mirror = 0;  ///< The first row of their reverse complement.
};

struct Bwt {
  static constexpr int jump_size_bits = 28;

  /// `counts[b]` becomes the number of rows before `row` that have at least the base b.
  WHORL_PORTABLE void count(std::uint64_t row, std::uint64_t (&counts)[5]) const {
    const RowBlock& block = blocks[row / 64];
    const std::uint64_t* const far = milestones[row / Milestone::rows].before;
    const std::uint64_t earlier = (std::uint64_t{1} << row % 64) - 1;
    const std::uint64_t high = block.high & earlier;
    const std::uint64_t low = block.low & earlier;
    counts[0] = row - (row > whole_row ? 1 : 0);
    counts[1] = far[1] + block.before[1] + sequence::ones_in(high | low);
    counts[2] = far[2] + block.before[2] + sequence::ones_in(high);
    counts[3] = far[3] + block.before[3] + sequence::ones_in(high & low);
    counts[4] = 0;
  }

  /// The rows of the same bases with `base` before them.
  [[nodiscard]] WHORL_PORTABLE Interval prepend(const Interval& rows, unsigned base) const {
    std::uint64_t from[5];
    std::uint64_t to[5];
    count(rows.first, from);
    count(rows.first + rows.size, to);
    const std::uint64_t greater = to[base + 1] - from[base + 1];
    return {first_rows[base] + from[base] - from[base + 1], to[base] - from[base] - greater,
            rows.mirror + greater + rows.size - (to[0] - from[0])};
  }

  /// Of the first `jump_bases` in a word. The mirror is left at 0.
  [[nodiscard]] WHORL_PORTABLE Interval jump(std::uint64_t bases) const {
    const std::uint64_t entry = *jump_for(bases);
    return {entry >> jump_size_bits, entry & ((1 << jump_size_bits) - 1)};
  }
  [[nodiscard]] WHORL_PORTABLE const std::uint64_t* jump_for(std::uint64_t bases) const {
    return jumps + (bases & ((std::uint64_t{1} << 2 * jump_bases) - 1));
  }

  [[nodiscard]] WHORL_PORTABLE bool is_sampled(std::uint64_t row) const {
    return (blocks[row / 64].sampled >> row % 64 & 1) != 0;
  }
  /// The row of the suffix that begins a base earlier.
  [[nodiscard]] WHORL_PORTABLE std::uint64_t step_back(std::uint64_t row) const {
    const RowBlock& block = blocks[row / 64];
    const std::uint64_t base = 2 * (block.high >> row % 64 & 1) + (block.low >> row % 64 & 1);
    std::uint64_t counts[5];
    count(row, counts);
    return first_rows[base] + counts[base] - counts[base + 1];
  }
  [[nodiscard]] WHORL_PORTABLE const std::uint32_t* sample_for(std::uint64_t row) const {
    const RowBlock& block = blocks[row / 64];
    const std::uint64_t number = milestones[row / Milestone::rows].before[0] + block.before[0] +
                                 sequence::ones_in(block.sampled << 1 << (63 - row % 64));
    return samples + (is_wide ? 2 * number : number);
  }
  [[nodiscard]] WHORL_PORTABLE std::uint64_t position_in(const std::uint32_t* sample) const {
    return is_wide ? sample[0] | std::uint64_t{sample[1]} << 32 : std::uint64_t{sample[0]} * 4;
  }

  std::uint64_t first_rows[4] = {};  ///< Of the suffixes that begin with each base.
  std::uint64_t whole_row = 0;
  int jump_bases = 0;
  /// Every 8th position is stored in 64 bits. Otherwise every 4th is, as its quarter in 32 bits.
  bool is_wide = false;
  const RowBlock* blocks = nullptr;
  const Milestone* milestones = nullptr;
  const std::uint32_t* samples = nullptr;
  const std::uint64_t* jumps = nullptr;  ///< A first row, and below it a size.
};
}  // namespace whorl::align
