#pragma once
#include <ostream>
#include <string>
#include <string_view>

#include "whorl/precision/functions.hpp"
#include "whorl/precision/view.hpp"

namespace whorl::precision {
/// Decimal text with `digits` significant ones, correctly rounded, less trailing zeros. With 0,
/// there are as many as parse() needs to give the same number back.
[[nodiscard]] std::string to_string(ConstView numbers, std::size_t item, std::size_t digits = 0);

/// The exact value, as a whole number in hexadecimal and a power of two: "-0x3p-1". It is "inf",
/// "-inf" or "nan" for those.
[[nodiscard]] std::string to_hexadecimal(ConstView numbers, std::size_t item);

/// The nearest number to decimal text, with an exponent after e or Fortran's d, to C's hexadecimal
/// text, or to inf or nan. Throws InputError.
void parse(std::string_view text, View numbers, std::size_t item);

template <Extended T>
[[nodiscard]] std::string to_string(const T& value, std::size_t digits = 0) {
  return to_string(view_of(&value), 0, digits);
}

template <Extended T>
[[nodiscard]] T parse(std::string_view text) {
  T value;
  parse(text, view_of(&value), 0);
  return value;
}

/// The nearest T. On the host only.
template <Extended T, Extended From>
[[nodiscard]] T convert(const From& value) {
  T result;
  convert_one(view_of(&value), view_of(&result), 0);
  return result;
}

/// Writes the text that round-trips, or as many significant digits as std::setprecision asked for.
template <Extended T>
std::ostream& operator<<(std::ostream& stream, const T& value) {
  return stream << to_string(value, stream.precision() == 6 ? 0 : stream.precision());
}
}  // namespace whorl::precision
