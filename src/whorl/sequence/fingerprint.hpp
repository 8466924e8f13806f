#pragma once
#include "whorl/sequence/nucleotides.hpp"
#include "whorl/sequence/residues.hpp"

/// What a checkpoint knows sequences by. Their titles don't count.
namespace whorl::sequence {
[[nodiscard]] std::string fingerprint(const Nucleotides& sequences, const Memory& memory);
[[nodiscard]] std::string fingerprint(const Residues& sequences, const Memory& memory);
}  // namespace whorl::sequence
