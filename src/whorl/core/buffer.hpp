#pragma once
#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>

#include "whorl/core/memory.hpp"

namespace whorl {
/// Zeroed items, aligned to a cache line. A large buffer asks for huge pages, and takes memory only
/// as it is written to. One that grows with the data should be given the run's Memory. Throws Error
/// when the system refuses the memory, or the disk has no room to spill.
template <class T>
  requires std::is_trivially_copyable_v<T>
class Buffer {
 public:
  using value_type = T;
  using const_iterator = const T*;

  Buffer() = default;
  explicit Buffer(std::size_t size, const Memory& memory = {}) : bytes_(size, sizeof(T), memory) {}
  Buffer(std::size_t size, T value, const Memory& memory) : Buffer(size, memory) {
    memory.for_runs(size, [&](Range run) { std::fill_n(data() + run.begin, run.size(), value); });
  }

  /// The items that an open file has from the byte `offset` on. They can be neither changed nor
  /// resized, and are only as aligned as the offset.
  [[nodiscard]] static Buffer map_file(int file, std::size_t offset, std::size_t size,
                                       const Memory& memory) {
    Buffer buffer;
    buffer.bytes_ = {file, offset, size * sizeof(T), memory};
    return buffer;
  }

  /// Keeps the items, usually without copying them, but may change their address. Those that are
  /// added have no certain value.
  void resize(std::size_t size, const Memory& memory) { bytes_.resize(size * sizeof(T), memory); }
  /// Makes the size at least `size`, in steps that keep repeated calls cheap.
  void grow_to(std::size_t size, const Memory& memory) {
    if (size > this->size()) resize(std::max(size, this->size() + this->size() / 4), memory);
  }

  [[nodiscard]] std::size_t size() const { return bytes_.bytes() / sizeof(T); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] T* data() { return static_cast<T*>(bytes_.data()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(bytes_.data()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] T* end() { return data() + size(); }
  [[nodiscard]] const T* end() const { return data() + size(); }
  T& operator[](std::size_t index) { return data()[index]; }
  const T& operator[](std::size_t index) const { return data()[index]; }

 private:
  detail::Allocation bytes_;
};
}  // namespace whorl
