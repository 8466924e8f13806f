#pragma once
#include "whorl/sequence/call/gaps.hpp"

namespace whorl::call {
/// From left to right: those between its aligned bases, and those that would let a clipped end
/// align, as aligners clip a read in place of a long gap.
[[nodiscard]] std::vector<Gap> gaps_of(const Pile& pile, const PackedRead& read);
}  // namespace whorl::call
