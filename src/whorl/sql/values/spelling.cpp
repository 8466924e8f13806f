#include "whorl/sql/values/spelling.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <charconv>

#include "whorl/core/error.hpp"
#include "whorl/core/words.hpp"
#include "whorl/precision/text.hpp"
#include "whorl/sql/values/calendar.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace {
template <class Cell>
void append_exact(std::string& text, Cell value, std::size_t scale) {
  std::array<char, 48> room;  // NOLINT(*-member-init)
  std::string_view digits(room.data(), fmt::format_to(room.data(), FMT_COMPILE("{}"), value));
  if (value < 0) text += '-', digits.remove_prefix(1);
  const std::size_t whole = digits.size() - std::min(digits.size(), scale);
  text += whole == 0 ? "0" : digits.substr(0, whole);
  if (scale > 0)
    text.append(".").append(scale + whole - digits.size(), '0').append(digits.substr(whole));
}

void append_float(std::string& text, double value, bool is_real) {
  if (!std::isfinite(value)) {
    text += std::isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    return;
  }
  std::array<char, 32> room;  // NOLINT(*-member-init)
  text.append(room.data(),
              is_real ? fmt::format_to(room.data(), FMT_COMPILE("{}"), static_cast<float>(value))
                      : fmt::format_to(room.data(), FMT_COMPILE("{}"), value));
}

std::string_view without_plus(std::string_view text) {
  text = trimmed(text);
  return text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0);
}

std::optional<Flag> parse_flag(std::string_view text) {
  const std::string word = ascii_lower(trimmed(text));
  for (const char* yes : {"true", "t", "yes", "y", "on", "1"}) {
    if (word == yes) return 1;
  }
  for (const char* no : {"false", "f", "no", "n", "off", "0"}) {
    if (word == no) return 0;
  }
  return std::nullopt;
}

std::optional<Word> parse_whole(std::string_view text, Kind kind) {
  text = without_plus(text);
  Word value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc{}) fail_on_range(kind);
  return checked_whole(value, kind);
}

template <class Number>
std::optional<Number> parse_extended(std::string_view text) try {
  return precision::parse<Number>(text);
} catch (const InputError&) {
  return std::nullopt;
}

bool try_to_parse(std::string_view text, Vector& vector, std::size_t row) {
  const auto put = [&]<class Cell>(const std::optional<Cell>& value) {
    if (value) vector.cells<Cell>()[row] = *value;
    return value.has_value();
  };
  const Type type = vector.type;
  if (type.is_whole()) return put(parse_whole(text, type.kind));
  if (type.kind == Kind::boolean) return put(parse_flag(text));
  if (type.kind == Kind::timestamp) return put(parse_timestamp(text));
  if (type.kind == Kind::interval) return put(parse_interval(text));
  if (type.kind == Kind::double_double) return put(parse_extended<DoubleDouble>(text));
  if (type.kind == Kind::quad_double) return put(parse_extended<QuadDouble>(text));
  if (type.kind == Kind::date) {
    const auto moment = parse_timestamp(text);
    return moment && put(std::optional(floor_divide(*moment, microseconds_per_day)));
  }
  if (type.is_float()) {
    const auto value = parse_double(text);
    return put(value && type.kind == Kind::real ? checked_real(*value) : value);
  }
  const auto numeral = Numeral::of(text);
  if (!numeral) return false;
  const Wide value =
      checked_decimal(numeral->at_scale(type.scale).value_or(powers_of_ten.back()), type.precision);
  return type.is_word() ? put(std::optional(static_cast<Word>(value))) : put(std::optional(value));
}
}  // namespace

void append_value(std::string& text, const Vector& vector, std::size_t row) {
  const Type type = vector.type;
  with_cell(type, [&]<class Cell>(Cell) {
    const Cell& cell = vector.cells<Cell>()[row];
    if constexpr (std::is_same_v<Cell, Text>) {
      text += cell.view();
    } else if constexpr (std::is_same_v<Cell, Flag>) {
      text += cell != 0 ? "true" : "false";
    } else if constexpr (std::is_same_v<Cell, double>) {
      append_float(text, cell, type.kind == Kind::real);
    } else if constexpr (std::is_same_v<Cell, Interval>) {
      append_interval(text, cell);
    } else if constexpr (precision::Extended<Cell>) {
      isfinite(cell) ? void(text += to_string(cell)) : append_float(text, cell.term(0), false);
    } else if (type.is_moment()) {
      (type.kind == Kind::date ? append_date : append_timestamp)(text, static_cast<Word>(cell));
    } else {
      append_exact(text, cell, type.scale);
    }
  });
}

void parse_value(std::string_view text, Vector& vector, std::size_t row) {
  if (try_to_parse(text, vector, row)) return;
  const std::string name = vector.type.name();
  throw InputError(fmt::format(R"(invalid input syntax for type {}: "{}")",
                               name.substr(0, name.find('(')), text.substr(0, 100)));
}

std::optional<Numeral> Numeral::of(std::string_view text) {
  text = without_plus(text);
  Numeral numeral{text.starts_with('-')};
  text.remove_prefix(numeral.is_negative ? 1 : 0);
  bool has_point = false;
  bool has_digit = false;
  for (; !text.empty() && text[0] != 'e' && text[0] != 'E'; text.remove_prefix(1)) {
    if (text[0] == '.' && !std::exchange(has_point, true)) continue;
    if (text[0] < '0' || text[0] > '9') return std::nullopt;
    has_digit = true;
    if (text[0] != '0' || !numeral.digits.empty()) numeral.digits += text[0];
    if (has_point) --numeral.exponent;
  }
  if (!has_digit) return std::nullopt;
  if (text.empty()) return numeral;
  text.remove_prefix(text.substr(1).starts_with('+') ? 2 : 1);
  int power = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), power);
  if (error != std::errc{} || end != text.end()) return std::nullopt;
  numeral.exponent += power;
  return numeral;
}

std::optional<Wide> Numeral::at_scale(int scale) const {
  const Word kept = std::ssize(digits) + exponent + scale;
  if (digits.empty() || kept < 0) return 0;
  if (kept > Type::most_digits) return std::nullopt;
  Wide value = 0;
  for (Word at = 0; at < kept; ++at)
    value = 10 * value + (at < std::ssize(digits) ? digits[at] - '0' : 0);
  if (kept < std::ssize(digits) && digits[kept] >= '5') ++value;
  return is_negative ? -value : value;
}

std::optional<Type> Numeral::type() const {
  const Word scale = std::max<Word>(-exponent, 0);
  const Word precision = std::max({std::ssize(digits) + exponent + scale, scale, Word{1}});
  if (precision > Type::most_digits) return std::nullopt;
  return Type(Kind::decimal, static_cast<int>(precision), static_cast<int>(scale));
}

std::optional<double> parse_double(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (end != text.end() || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc{}) fail_on_range(Kind::double_precision);
  return value;
}

double decimal_to_double(Wide value, int scale) {
  if (scale == 0) return static_cast<double>(value);
  // Both are exact then, so the quotient is rounded once.
  if (scale <= Type::short_digits && -(Wide{1} << 53) < value && value < Wide{1} << 53) {
    return static_cast<double>(static_cast<Word>(value)) /
           static_cast<double>(static_cast<Word>(powers_of_ten[scale]));
  }
  return parse_double(fmt::format("{}e-{}", value, scale)).value_or(0);
}

void fail_on_range(Type type) {
  if (type.kind == Kind::decimal) throw InputError("numeric field overflow");
  if (type.is_whole()) throw InputError(type.name() + " out of range");
  throw InputError("value out of range: overflow or underflow for type " + type.name());
}

Word checked_whole(Wide value, Kind kind) {
  const Wide end = Wide{1} << (kind == Kind::smallint ? 15 : kind == Kind::integer ? 31 : 63);
  if (value < -end || value >= end) fail_on_range(kind);
  return static_cast<Word>(value);
}

Wide checked_decimal(Wide value, int precision) {
  if (value >= powers_of_ten[precision] || value <= -powers_of_ten[precision])
    fail_on_range(Kind::decimal);
  return value;
}

double checked_real(double value) {
  if (std::isfinite(value) && std::abs(value) >= 0x1.ffffffp127) fail_on_range(Kind::real);
  return static_cast<float>(value);
}
}  // namespace whorl::sql
