#pragma once
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "whorl/core/gpu.hpp"

namespace whorl {
/// Items on the GPU, with no certain value at first. Their addresses, and spans of them, are for
/// kernels only. It must not outlive its Gpu. Throws Error beyond the budget.
template <class T>
  requires std::is_trivially_copyable_v<T>
class GpuBuffer {
 public:
  GpuBuffer() = default;
  GpuBuffer(Gpu& gpu, std::size_t size)
      : gpu_(&gpu), items_(static_cast<T*>(gpu.allocate(bytes_for(size))), size) {}
  GpuBuffer(GpuBuffer&& other) noexcept
      : gpu_(other.gpu_), items_(std::exchange(other.items_, {})) {}
  GpuBuffer& operator=(GpuBuffer&& other) noexcept {
    std::swap(gpu_, other.gpu_);
    std::swap(items_, other.items_);
    return *this;
  }
  ~GpuBuffer() {
    if (!items_.empty()) gpu_->release(items_.data(), items_.size_bytes());
  }

  [[nodiscard]] std::size_t size() const { return items_.size(); }
  [[nodiscard]] T* data() const { return items_.data(); }
  [[nodiscard]] T* begin() const { return data(); }
  [[nodiscard]] T* end() const { return data() + size(); }
  [[nodiscard]] std::span<T> first(std::size_t count) const { return items_.first(count); }

 private:
  static std::size_t bytes_for(std::size_t size) {
    constexpr auto most = std::numeric_limits<std::size_t>::max();
    return size > most / sizeof(T) ? most : size * sizeof(T);
  }

  Gpu* gpu_ = nullptr;
  std::span<T> items_;
};

template <class Items>
[[nodiscard]] auto to_gpu(Gpu& gpu, const Items& items) {
  GpuBuffer<std::remove_cvref_t<decltype(*std::data(items))>> buffer(gpu, std::size(items));
  gpu.upload(std::as_bytes(std::span(std::data(items), std::size(items))), buffer.data());
  return buffer;
}

template <class Items>
[[nodiscard]] auto to_host(Gpu& gpu, const Items& items) {
  std::vector<std::remove_cvref_t<decltype(*std::data(items))>> copy(std::size(items));
  gpu.download(std::data(items), std::as_writable_bytes(std::span(copy)));
  return copy;
}
}  // namespace whorl
