#pragma once
#include "whorl/io/graph/line_layout.hpp"
#include "whorl/io/text/sample.hpp"

namespace whorl::io {
/// The layout of Matrix Market or DIMACS, which start with their counts; nothing for other text.
/// `rows` are the first lines of `head` that are no comments.
[[nodiscard]] std::optional<LineLayout> counted_layout(std::string_view head,
                                                       std::span<const SampleRow> rows,
                                                       const ListRequest& request);
}  // namespace whorl::io
