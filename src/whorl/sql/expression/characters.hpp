#pragma once
#include <string>
#include <string_view>

#include "whorl/sql/values/vector.hpp"

/// UTF-8.
namespace whorl::sql {
/// The offset that is `count` characters after `at`, or else the end.
inline std::size_t after_characters(std::string_view text, std::size_t at, Word count = 1) {
  for (; count > 0 && at < text.size(); --count) {
    for (++at; at < text.size() && (text[at] & 0xc0) == 0x80;) ++at;
  }
  return at;
}

[[nodiscard]] std::string in_case(std::string_view text, bool is_upper);
}  // namespace whorl::sql
