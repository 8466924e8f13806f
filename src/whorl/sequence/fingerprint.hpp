#pragma once
#include "whorl/runtime/context.hpp"
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/sequence/residues.hpp"

/// What a checkpoint knows sequences by. Their titles don't count.
namespace whorl::sequence {
[[nodiscard]] std::string fingerprint(Context& context, const Nucleotides& sequences);
[[nodiscard]] std::string fingerprint(Context& context, const Residues& sequences);
}  // namespace whorl::sequence
