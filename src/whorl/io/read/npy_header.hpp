#pragma once
#include <cstddef>
#include <string_view>

namespace whorl::io {
/// What the start of a .npy file says about the array after it.
struct NpyHeader {
  /// The most that parse_npy_header needs to see.
  static constexpr std::size_t max_bytes = std::size_t{1} << 16;

  char kind = 'f';  ///< NumPy's letter: f, i, u or b.
  std::size_t item_bytes = 0;
  bool swapped = false;  ///< The byte order is not this machine's.
  bool fortran_order = false;
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t data_offset = 0;
};

/// Reads format versions 1 to 3. Throws InputError unless the array has one or two dimensions,
/// holds real numbers, and fits into the `file_bytes` of its file.
[[nodiscard]] NpyHeader parse_npy_header(std::string_view start, std::size_t file_bytes);
}  // namespace whorl::io
