#pragma once
#include "whorl/runtime/context.hpp"

namespace whorl::align {
struct Suffix {
  std::uint64_t key;
  std::uint64_t position : 62;
  std::uint64_t base_before : 2;  ///< 0 at the start of the text.
};

struct SuffixJob {
  /// Two bits a base, and then at least 96 zeros.
  const std::uint64_t* text = nullptr;
  std::size_t bases = 0;
  /// The memory that a block may take, once so many suffixes are done.
  std::function<std::size_t(std::size_t done)> room_bytes;
  /// Gets all suffixes but the empty one, in order.
  std::function<void(std::span<const Suffix>)> take;
};

/// Sorts a block of suffixes with like beginnings at a time. A sample of 6% is ranked first, so
/// that no comparison reads more than 1,024 bases, however long the repeats (Kärkkäinen, 2007).
void sort_suffixes(Context& context, const SuffixJob& job);
}  // namespace whorl::align
