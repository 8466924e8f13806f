#pragma once
#include <string>
#include <string_view>

#include "whorl/core/buffer.hpp"

namespace whorl {
/// A list of strings, such as one id for each row, that keeps to a memory budget.
class Texts {
 public:
  using value_type = std::string;

  void push_back(std::string_view text, const Memory& memory) {
    const std::size_t start = start_of(size_);
    letters_.grow_to(start + text.size(), memory);
    ends_.grow_to(size_ + 1, memory);
    std::ranges::copy(text, letters_.data() + start);
    ends_[size_++] = start + text.size();
  }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::string_view operator[](std::size_t index) const {
    return {letters_.data() + start_of(index), letters_.data() + ends_[index]};
  }
  /// All of them, end to end.
  [[nodiscard]] std::string_view joined() const { return {letters_.data(), start_of(size_)}; }

 private:
  [[nodiscard]] std::size_t start_of(std::size_t index) const {
    return index == 0 ? 0 : ends_[index - 1];
  }

  Buffer<char> letters_;
  Buffer<std::size_t> ends_;
  std::size_t size_ = 0;
};
}  // namespace whorl
