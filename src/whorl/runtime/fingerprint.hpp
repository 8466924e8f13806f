#pragma once
#include <string>

#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Collective. The shape and a checksum of all ranks' rows, for Checkpoint::identify. It depends on
/// the values and their order, but not on their type or on how the ranks share them.
[[nodiscard]] std::string fingerprint(Context& context, RealMatrixView rows);
}  // namespace whorl
