#pragma once
#include "whorl/io/read/grouped_file.hpp"
#include "whorl/io/read/request.hpp"

namespace whorl::io {
/// A .npy array with its own types, so that no id passes through a double. An array of two or three
/// long rows is turned on its side.
[[nodiscard]] std::unique_ptr<GroupedFile> open_npy_columns(const InputFile& file,
                                                            const Request& request);
}  // namespace whorl::io
