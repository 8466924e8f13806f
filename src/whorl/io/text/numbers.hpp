#pragma once
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace whorl::io {
/// How a file spells its numbers.
struct NumberStyle {
  char decimal = '.';
  bool grouped = false;      ///< The other one of . and , may stand between thousands.
  bool doubts_dots = false;  ///< Nothing shows whether 1.234 is a fraction, so it is refused.
};

/// The nearest double, which may be infinite. NaN for an empty cell or a word such as NA, and 1 or
/// 0 for true or false. Nothing for other text. Blanks around the cell don't count.
[[nodiscard]] std::optional<double> parse_number(std::string_view cell, const NumberStyle& style);

/// Whether `cell` would also be a whole number if `mark` stood between thousands, as in 1,234.
[[nodiscard]] bool has_thousands_shape(std::string_view cell, char mark);

/// As parse_number, with infinity for text, and quick on short whole numbers.
[[nodiscard]] inline double cell_value(std::string_view cell, const NumberStyle& style) {
  constexpr std::size_t short_digits = 9;
  if (!cell.empty() && cell.size() <= short_digits) {
    std::uint32_t whole = 0;
    std::size_t at = 0;
    for (; at < cell.size() && cell[at] >= '0' && cell[at] <= '9'; ++at) {
      whole = whole * 10 + static_cast<std::uint32_t>(cell[at] - '0');
    }
    if (at == cell.size()) return whole;
  }
  return parse_number(cell, style).value_or(std::numeric_limits<double>::infinity());
}
}  // namespace whorl::io
