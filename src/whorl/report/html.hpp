#pragma once
#include <fmt/format.h>

#include <string>
#include <type_traits>

#include "whorl/core/words.hpp"

namespace whorl::report {
/// Markup. Text can become a part of it only through html(), which escapes it.
struct Html {
  std::string markup;

  Html& operator+=(const Html& more) {
    markup += more.markup;
    return *this;
  }
};

[[nodiscard]] std::string escaped(std::string_view text);
/// At most so many characters, and then an ellipsis.
[[nodiscard]] std::string shortened(std::string_view text, std::size_t most_characters);
/// To so many significant digits, with an exponent only if the number is very large or small.
[[nodiscard]] std::string rounded(double value, int digits = 4);

namespace detail {
inline const std::string& filling(const Html& part) { return part.markup; }
inline std::string filling(std::string_view text) { return escaped(text); }
template <class Number>
  requires std::is_arithmetic_v<Number>
Number filling(Number number) {
  return number;
}
}  // namespace detail

/// Fills a literal `pattern` as fmt::format does. Strings are escaped, and Html is not.
template <std::size_t length, class... Parts>
[[nodiscard]] Html html(const char (&pattern)[length], const Parts&... parts) {
  return {fmt::format(fmt::runtime(pattern), detail::filling(parts)...)};
}
}  // namespace whorl::report
