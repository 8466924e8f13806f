#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "whorl/sql/values/vector.hpp"

/// Values from and to text.
namespace whorl::sql {
/// Appends a value that is not NULL. Floats have the fewest digits that read back the same.
void append_value(std::string& text, const Vector& vector, std::size_t row);

/// Sets a cell of any type but text. Throws InputError with PostgreSQL's words.
void parse_value(std::string_view text, Vector& vector, std::size_t row);

/// Digits, a point and an exponent.
struct Numeral {
  /// Nothing for other text.
  [[nodiscard]] static std::optional<Numeral> of(std::string_view text);
  /// In units of 10^-scale, rounded half away from zero. Nothing past 38 digits.
  [[nodiscard]] std::optional<Wide> at_scale(int scale) const;
  /// The decimal type that holds it as it is written, if there is one.
  [[nodiscard]] std::optional<Type> type() const;

  bool is_negative = false;
  std::string digits;  ///< With no leading zero.
  Word exponent = 0;   ///< Of the last digit.
};

[[nodiscard]] std::optional<double> parse_double(std::string_view text);
[[nodiscard]] double decimal_to_double(Wide value, int scale);

/// These throw InputError unless the type has room for the value.
[[nodiscard]] Word checked_whole(Wide value, Kind kind);
[[nodiscard]] Wide checked_decimal(Wide value, int precision);
[[nodiscard]] double checked_real(double value);
[[noreturn]] void fail_on_range(Type type);
}  // namespace whorl::sql
