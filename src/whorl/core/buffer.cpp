#include "whorl/core/buffer.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <cstring>
#include <new>

#include "whorl/core/error.hpp"

namespace whorl::detail {
namespace {
constexpr std::align_val_t cache_line{64};

// AddressSanitizer guards only what comes from the heap.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t mapped_from_bytes = std::size_t{1} << 30;
#else
constexpr std::size_t mapped_from_bytes = std::size_t{2} << 20;
#endif
}  // namespace

void* allocate_zeroed(std::size_t count, std::size_t item_bytes) {
  std::size_t bytes = 0;
  if (!__builtin_mul_overflow(count, item_bytes, &bytes)) {
    if (bytes == 0) return nullptr;
    if (bytes < mapped_from_bytes) return std::memset(::operator new(bytes, cache_line), 0, bytes);
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED) {
      madvise(memory, bytes, MADV_HUGEPAGE);
      return memory;
    }
  }
  throw Error(fmt::format("out of memory: could not get {:.1f} GiB more",
                          static_cast<double>(count) * static_cast<double>(item_bytes) / 0x1p30));
}

void release(void* memory, std::size_t bytes) noexcept {
  if (bytes < mapped_from_bytes) {
    ::operator delete(memory, cache_line);
  } else {
    munmap(memory, bytes);
  }
}
}  // namespace whorl::detail
