#pragma once
#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "whorl/io/table_reader.hpp"

namespace whorl::io {
inline constexpr std::size_t max_columns = std::size_t{1} << 20;

/// What one call of read_table or read_table_like asks for.
struct Request {
  ReadOptions options;
  /// For a companion file: the table whose features it must have, and the columns of that table's
  /// file that were no features.
  const NumericTable* like = nullptr;
  std::vector<std::string> expected_extras;
  std::function<void(const std::string&)> note = [](const std::string&) {};

  /// The end of a message that names options. They don't apply to a companion file.
  [[nodiscard]] std::string advice(std::string_view text) const {
    return like == nullptr ? "; " + std::string(text) : "";
  }
};
}  // namespace whorl::io
