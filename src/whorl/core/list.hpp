#pragma once
#include <utility>

#include "whorl/core/buffer.hpp"

namespace whorl {
/// A Buffer that grows at its end, and so is spilled if it outgrows the budget.
template <class T>
class List {
 public:
  explicit List(Memory memory) : memory_(std::move(memory)) {}

  void push_back(const T& item) { *extend(1) = item; }
  void append(std::span<const T> items) { std::ranges::copy(items, extend(items.size())); }
  /// Adds so many items of no certain value, and returns the first.
  T* extend(std::size_t count) {
    if (size_ + count > items_.size())
      items_.grow_to(std::max<std::size_t>(size_ + count, 64), memory_);
    return items_.data() + std::exchange(size_, size_ + count);
  }
  /// Keeps the first `size` items, and the memory of the rest.
  void shorten(std::size_t size) { size_ = size; }
  template <class Test>
  void erase_if(const Test& test) {
    shorten(static_cast<std::size_t>(std::remove_if(begin(), end(), test) - begin()));
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] T* begin() { return items_.data(); }
  [[nodiscard]] const T* begin() const { return items_.data(); }
  [[nodiscard]] T* end() { return begin() + size_; }
  [[nodiscard]] const T* end() const { return begin() + size_; }
  [[nodiscard]] T& back() { return items_[size_ - 1]; }
  T& operator[](std::size_t index) { return items_[index]; }
  const T& operator[](std::size_t index) const { return items_[index]; }

 private:
  Memory memory_;
  Buffer<T> items_;
  std::size_t size_ = 0;
};
}  // namespace whorl
