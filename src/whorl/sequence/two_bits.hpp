#pragma once
#include <bit>
#include <cstdint>

#include "whorl/core/portable.hpp"

/// Words of 32 bases, the first in the lowest bits, with 0 for A to 3 for T.
namespace whorl::sequence {
constexpr std::uint64_t in_each_byte = 0x0101010101010101;
constexpr std::uint64_t in_each_base = 0x5555555555555555;

#ifdef __CUDA_ARCH__
WHORL_PORTABLE inline int ones_in(std::uint64_t bits) { return __popcll(bits); }
WHORL_PORTABLE inline int zeros_below(std::uint64_t bits) { return __clzll(__brevll(bits)); }
WHORL_PORTABLE inline int zeros_above(std::uint64_t bits) { return __clzll(bits); }
#else
WHORL_PORTABLE inline int ones_in(std::uint64_t bits) { return std::popcount(bits); }
WHORL_PORTABLE inline int zeros_below(std::uint64_t bits) { return std::countr_zero(bits); }
WHORL_PORTABLE inline int zeros_above(std::uint64_t bits) { return std::countl_zero(bits); }
#endif

/// The 32 bases from `position` on. A word must follow the one that has it.
WHORL_PORTABLE inline std::uint64_t window_at(const std::uint64_t* words, std::uint64_t position) {
  const std::uint64_t shift = position % 32 * 2;
  return words[position / 32] >> shift | words[position / 32 + 1] << 1 << (63 - shift);
}

/// The 32 bases before `position`, the last in the highest bits. Before the start they are 0.
WHORL_PORTABLE inline std::uint64_t window_before(const std::uint64_t* words,
                                                  std::uint64_t position) {
  return position >= 32 ? window_at(words, position - 32) : words[0] << 1 << (63 - 2 * position);
}

WHORL_PORTABLE inline unsigned base_at(const std::uint64_t* words, std::uint64_t position) {
  return words[position / 32] >> position % 32 * 2 & 3;
}

/// Has the low bit of each base in which two words differ.
WHORL_PORTABLE inline std::uint64_t differences(std::uint64_t one, std::uint64_t other) {
  return ((one ^ other) | (one ^ other) >> 1) & in_each_base;
}

inline std::uint64_t reversed_bases(std::uint64_t word) {
  word = __builtin_bswap64(word);
  word = (word >> 4 & 0x0f * in_each_byte) | (word & 0x0f * in_each_byte) << 4;
  return (word >> 2 & 0x33 * in_each_byte) | (word & 0x33 * in_each_byte) << 2;
}

/// The low two bits of each byte, in 16 bits.
inline std::uint64_t gather_eight(std::uint64_t codes) {
  codes &= 3 * in_each_byte;
  codes = (codes | codes >> 6) & 0x000f000f000f000f;
  codes = (codes | codes >> 12) & 0x000000ff000000ff;
  return (codes | codes >> 24) & 0xffff;
}

/// Eight letters that are single bases, in 16 bits.
inline std::uint64_t pack_eight(std::uint64_t letters) {
  // Of 1, 2, 4 and 8, half less an eighth is 0, 1, 2 and 3.
  return gather_eight((letters >> 1 & 7 * in_each_byte) - (letters >> 3 & in_each_byte));
}
}  // namespace whorl::sequence
