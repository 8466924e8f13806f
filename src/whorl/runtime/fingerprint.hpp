#pragma once
#include <string>

#include "whorl/core/matrix.hpp"
#include "whorl/core/sparse_rows.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Collective. The shape and a checksum of all ranks' rows, for Checkpoint::identify. It depends on
/// the values and their order, but not on their type or on how the ranks share them.
[[nodiscard]] std::string fingerprint(Context& context, RealMatrixView rows);

/// The same for `rows` of any bytes, which `bytes_of` gives on any thread.
[[nodiscard]] std::string fingerprint(
    Context& context, std::size_t rows,
    const std::function<std::span<const std::byte>(std::size_t)>& bytes_of);

template <class Entry>
[[nodiscard]] std::string fingerprint(Context& context, const SparseRows<Entry>& rows) {
  return fingerprint(context, rows.rows(),
                     [&](std::size_t row) { return std::as_bytes(rows.row(row)); });
}
}  // namespace whorl
