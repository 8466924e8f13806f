#pragma once
#include <cstddef>
#include <cstdint>
#include <string>

namespace whorl::sql {
/// Numbers stand in the order in which they widen. `unknown` is a quoted literal or NULL that has
/// met no type yet, and `opaque` the state of an aggregate.
enum class Kind : std::uint8_t {
  unknown,
  boolean,
  smallint,
  integer,
  bigint,
  decimal,
  real,
  double_precision,
  double_double,
  quad_double,
  date,
  timestamp,
  interval,
  text,
  opaque,
};

struct Type {
  static constexpr int most_digits = 38;
  /// Decimals of up to so many digits are held in 64 bits.
  static constexpr int short_digits = 18;

  constexpr Type(Kind of_kind = Kind::unknown,  // NOLINT(*-explicit-constructor)
                 int digits = 0, int decimals = 0)
      : kind(of_kind), precision(digits), scale(decimals) {}

  [[nodiscard]] bool is_whole() const { return Kind::smallint <= kind && kind <= Kind::bigint; }
  [[nodiscard]] bool is_exact() const { return is_whole() || kind == Kind::decimal; }
  [[nodiscard]] bool is_float() const {
    return kind == Kind::real || kind == Kind::double_precision;
  }
  [[nodiscard]] bool is_extended() const {
    return kind == Kind::double_double || kind == Kind::quad_double;
  }
  [[nodiscard]] bool is_number() const { return is_exact() || is_float() || is_extended(); }
  [[nodiscard]] bool is_text() const { return kind == Kind::text || kind == Kind::unknown; }
  [[nodiscard]] bool is_moment() const { return kind == Kind::date || kind == Kind::timestamp; }
  /// Whether a value is held as an int64.
  [[nodiscard]] bool is_word() const {
    return is_whole() || is_moment() || (kind == Kind::decimal && precision <= short_digits);
  }
  /// Of an exact number, before its point.
  [[nodiscard]] int whole_digits() const;
  /// In bytes.
  [[nodiscard]] std::size_t width() const;
  [[nodiscard]] std::string name() const;
  bool operator==(const Type&) const = default;

  Kind kind;
  int precision;  ///< A decimal's digits, or an opaque value's bytes.
  int scale;
};
}  // namespace whorl::sql
