#include <cstdint>
#include <cstdlib>

#include "whorl/core/error.hpp"
#include "whorl/io/read/npy_header.hpp"

// An accepted header never promises more than its file holds.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto header =
        whorl::io::parse_npy_header({reinterpret_cast<const char*>(data), size}, size);
    const std::size_t bytes = header.rows * header.columns * header.item_bytes;
    if (header.rows > size || header.data_offset + bytes > size) std::abort();
  } catch (const whorl::InputError&) {
    return 0;
  }
  return 0;
}
