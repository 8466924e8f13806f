#pragma once
#include "whorl/io/read/grouped_file.hpp"

namespace whorl::io {
/// A .npy array with its own types, so that no id passes through a double. An array of two or three
/// long rows is turned on its side.
[[nodiscard]] std::unique_ptr<GroupedFile> open_npy_columns(const InputFile& file);
}  // namespace whorl::io
