#pragma once
#include <cstring>

#include "whorl/core/portable.hpp"
#include "whorl/precision/multi_term.hpp"
#include "whorl/sql/device/program.hpp"

namespace whorl::sql::device {
using Wide = __int128;

WHORL_PORTABLE constexpr std::size_t width_of(Held held) {
  if (held == Held::word || held == Held::real) return 8;
  return held == Held::flag ? 1 : held == Held::text ? 24 : held == Held::four_terms ? 32 : 16;
}

/// Flags and all exact numbers are Wide here.
struct Value {
  template <class Cell>
  [[nodiscard]] WHORL_PORTABLE Cell as() const {
    Cell cell;
    memcpy(static_cast<void*>(&cell), words, sizeof cell);
    return cell;
  }
  template <class Cell>
  WHORL_PORTABLE void set(const Cell& cell) {
    memcpy(words, &cell, sizeof cell);
  }
  [[nodiscard]] WHORL_PORTABLE bool is_true() const { return !is_null && words[0] != 0; }
  [[nodiscard]] WHORL_PORTABLE std::uint32_t size() const { return as<std::uint32_t>(); }
  [[nodiscard]] WHORL_PORTABLE const unsigned char* letters() const {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return words[2] != 0 ? reinterpret_cast<const unsigned char*>(words[2])
                         : reinterpret_cast<const unsigned char*>(words) + 4;
  }
  [[nodiscard]] WHORL_PORTABLE double term(std::size_t at) const {
    return std::bit_cast<double>(words[at]);
  }

  std::uint64_t words[4] = {};
  bool is_null = false;
};

WHORL_PORTABLE inline Value load(const Cells& cells, std::size_t row) {
  Value value;
  value.is_null = cells.nulls != nullptr && cells.nulls[row] != 0;
  if (value.is_null) return value;
  const std::size_t count = width_of(cells.held) / 8;
  if (count == 0) value.words[0] = static_cast<const std::uint8_t*>(cells.values)[row];
  for (std::size_t at = 0; at < count; ++at)
    value.words[at] = static_cast<const std::uint64_t*>(cells.values)[row * count + at];
  if (cells.held == Held::word) value.set(Wide{value.as<std::int64_t>()});
  return value;
}

WHORL_PORTABLE inline void store(const Value& value, Held held, std::size_t row, void* values,
                                 std::uint8_t* nulls) {
  const std::size_t count = width_of(held) / 8;
  if (count == 0) static_cast<std::uint8_t*>(values)[row] = value.is_true() ? 1 : 0;
  for (std::size_t at = 0; at < count; ++at)
    static_cast<std::uint64_t*>(values)[row * count + at] = value.is_null ? 0 : value.words[at];
  if (nulls != nullptr) nulls[row] = value.is_null ? 1 : 0;
}

template <class Number>
WHORL_PORTABLE int sign_of_gap(Number one, Number other) {
  return one < other ? -1 : other < one ? 1 : 0;
}

// NOLINTBEGIN(misc-redundant-expression)
WHORL_PORTABLE inline bool is_nan(double value) { return value != value; }
WHORL_PORTABLE inline bool is_finite(double value) { return !is_nan(value - value); }
// NOLINTEND(misc-redundant-expression)
WHORL_PORTABLE inline bool is_exact(Held held) { return held <= Held::wide; }

/// Neither is NULL.
WHORL_PORTABLE inline int compare(Held held, const Value& one, const Value& other) {
  if (is_exact(held)) return sign_of_gap(one.as<Wide>(), other.as<Wide>());
  if (held == Held::text) {
    const unsigned char* const a = one.letters();
    const unsigned char* const b = other.letters();
    for (std::uint32_t at = 0; at < one.size() && at < other.size(); ++at) {
      if (a[at] != b[at]) return sign_of_gap(a[at], b[at]);
    }
    return sign_of_gap(one.size(), other.size());
  }
  if (is_nan(one.term(0)) || is_nan(other.term(0)))
    return sign_of_gap(is_nan(one.term(0)), is_nan(other.term(0)));
  for (std::size_t at = 0; at < width_of(held) / 8; ++at) {
    if (one.term(at) != other.term(at) || !is_finite(one.term(0)))
      return sign_of_gap(one.term(at), other.term(at));
  }
  return 0;
}

WHORL_PORTABLE inline bool are_same(Held held, const Value& one, const Value& other) {
  return one.is_null || other.is_null ? one.is_null == other.is_null
                                      : compare(held, one, other) == 0;
}

WHORL_PORTABLE inline std::uint64_t hash_row(const Cells* keys, std::size_t count,
                                             std::size_t row) {
  std::uint64_t hash = 0;
  const auto add = [&hash](std::uint64_t bits) {
    hash = (hash + bits + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
  };
  for (const Cells* key = keys; key != keys + count; ++key) {
    const Value value = load(*key, row);
    if (value.is_null) {
      add(0x243f6a8885a308d3);
    } else if (key->held == Held::text) {
      for (std::uint32_t at = 0; at < value.size(); ++at) add(value.letters()[at]);
      add(256);
    } else if (is_exact(key->held)) {
      add(value.words[0]), add(value.words[1]);
    } else {
      for (std::size_t at = 0; at < (is_finite(value.term(0)) ? width_of(key->held) / 8 : 1); ++at)
        add(is_nan(value.term(at)) ? 1 : std::bit_cast<std::uint64_t>(value.term(at) + 0.0));
    }
  }
  return hash;
}

/// After a false start, the last percent sign takes one more character.
WHORL_PORTABLE inline bool is_like(const Value& text, const Value& pattern) {
  const unsigned char* const letters = text.letters();
  const unsigned char* const wanted = pattern.letters();
  const auto after = [&](std::uint32_t at) {
    for (++at; at < text.size() && (letters[at] & 0xc0) == 0x80;) ++at;
    return at;
  };
  std::uint32_t next = 0;
  for (std::uint32_t at = 0, restart = 0, resumed = 0; at < text.size();) {
    const bool has_more = next < pattern.size();
    const std::uint32_t escapes = has_more && wanted[next] == '\\' ? 1 : 0;
    if (has_more && wanted[next] == '%') {
      resumed = ++next, restart = at;
    } else if (has_more && wanted[next] == '_') {
      ++next, at = after(at);
    } else if (has_more && wanted[next + escapes] == letters[at]) {
      next += 1 + escapes, ++at;
    } else if (resumed > 0) {
      next = resumed, at = restart = after(restart);
    } else {
      return false;
    }
  }
  while (next < pattern.size() && wanted[next] == '%') ++next;
  return next == pattern.size();
}

WHORL_PORTABLE inline bool is_within(Wide value, Wide limit) {
  return -limit < value && value < limit;
}

template <class Number>
WHORL_PORTABLE Number combined(std::uint32_t sign, const Number& one, const Number& other) {
  return sign == '+'   ? one + other
         : sign == '-' ? one - other
         : sign == '*' ? one * other
                       : one / other;
}

/// This and the like return false where the CPU must decide.
WHORL_PORTABLE inline bool combine_exact(std::uint32_t sign, Wide limit, Value& into, Wide other) {
  const Wide one = into.as<Wide>();
  const Wide safe = Wide{1} << (sign == '*' ? 63 : 126);
  if (!is_within(one, safe) || !is_within(other, safe) ||
      ((sign == '/' || sign == '%') && other == 0))
    return false;
  into.set(sign == '%' ? one % other : combined(sign, one, other));
  return is_within(into.as<Wide>(), limit);
}

/// Counts from 1 March 0000, so that a leap day ends its year.
WHORL_PORTABLE inline bool take_date_part(std::uint32_t part, Value& value) {
  const auto days = value.as<std::int64_t>();
  if (days < -719'162 || days > 2'932'896) return false;
  const std::int64_t quarter_days = 4 * (days + 719'468) + 3;
  const std::int64_t in_century = quarter_days % 146'097 | 3;
  const std::int64_t fifths = 5 * (in_century % 1461 / 4) + 2;
  const std::int64_t month = fifths / 153 + 3;
  const std::int64_t year =
      100 * (quarter_days / 146'097) + in_century / 1461 + (month > 12 ? 1 : 0);
  value.set(Wide{part == 'y' ? year : part == 'm' ? (month - 1) % 12 + 1 : fifths % 153 / 5 + 1});
  return true;
}

WHORL_PORTABLE inline bool apply_binary(const Instruction& step, Value& top, const Value& other) {
  using precision::DoubleDouble;
  using precision::QuadDouble;
  if (step.op == Op::exact) return combine_exact(step.variant, step.limit, top, other.as<Wide>());
  if (step.op == Op::compare || step.op == Op::like) {
    top.set(Wide{step.op == Op::like
                     ? is_like(top, other)
                     : (step.variant >> (compare(step.held, top, other) + 1) & 1) != 0});
    return true;
  }
  if (step.op == Op::real) {
    top.set(combined(step.variant, top.term(0), other.term(0)));
  } else if (step.held == Held::two_terms) {
    top.set(combined(step.variant, top.as<DoubleDouble>(), other.as<DoubleDouble>()));
  } else {
    top.set(combined(step.variant, top.as<QuadDouble>(), other.as<QuadDouble>()));
  }
  return is_finite(top.term(0));
}

WHORL_PORTABLE inline bool apply_unary(const Instruction& step, Value& top,
                                       const Cells* constants) {
  if (step.op == Op::scale) return combine_exact('*', step.limit, top, step.factor);
  if (step.op == Op::date_part) return take_date_part(step.variant, top);
  if (step.op == Op::invert) top.words[0] ^= 1;
  if (step.op == Op::among) {
    std::uint32_t at = 0;
    while (at < step.variant && compare(step.held, top, load(constants[step.number], at)) != 0)
      ++at;
    top.set(Wide{at < step.variant});
  }
  if (step.op == Op::widen) {
    for (std::uint32_t at = step.variant; at < 4; ++at) top.words[at] = 0;
    return is_finite(top.term(0));
  }
  if (step.op != Op::to_real) return true;
  if (!is_exact(step.held)) {
    top.set(step.held == Held::two_terms ? static_cast<double>(top.as<precision::DoubleDouble>())
                                         : static_cast<double>(top.as<precision::QuadDouble>()));
    return true;
  }
  const bool has_no_rounding = is_within(top.as<Wide>(), Wide{1} << 53);
  top.set(static_cast<double>(top.as<std::int64_t>()) /
          static_cast<double>(static_cast<std::int64_t>(step.factor)));
  return has_no_rounding;
}

/// Returns whether it jumps.
WHORL_PORTABLE inline bool steer(const Instruction& step, Value* stack, std::size_t& depth) {
  if (step.op == Op::jump) return true;
  const Value& top = stack[depth - 1];
  if (step.op == Op::jump_if_value && !top.is_null) return true;
  --depth;
  if (step.op != Op::connect) return step.op == Op::jump_unless && !top.is_true();
  const bool decides = !top.is_null && top.words[0] == step.variant;
  if (decides) stack[depth - 1] = top;
  stack[depth - 1].is_null |= top.is_null;
  return decides;
}

#ifdef __CUDACC__
__noinline__
#endif
    WHORL_PORTABLE inline Value evaluate(const Machine& machine, std::size_t probe_row,
                                         std::size_t build_row = 0) {
  Value stack[deepest_stack];
  std::size_t depth = 0;
  for (std::uint32_t next = 0; next < machine.length;) {
    const Instruction& step = machine.code[next++];
    bool is_sound = true;
    if (step.op == Op::load) {
      const std::size_t row = step.variant == probe_side   ? probe_row
                              : step.variant == build_side ? build_row
                                                           : 0;
      stack[depth++] = load(machine.columns[step.variant][step.number], row);
    } else if (step.op >= Op::connect) {
      if (steer(step, stack, depth)) next = step.number;
    } else if (step.op == Op::is_null) {
      stack[depth - 1] = {{stack[depth - 1].is_null}};
    } else if (step.op == Op::same) {
      --depth;
      stack[depth - 1] = {{are_same(step.held, stack[depth - 1], stack[depth])}};
    } else if (step.op == Op::compare || step.op == Op::like ||
               (Op::exact <= step.op && step.op <= Op::extended)) {
      Value& top = stack[--depth - 1];
      top.is_null |= stack[depth].is_null;
      is_sound = top.is_null || apply_binary(step, top, stack[depth]);
    } else {
      is_sound = stack[depth - 1].is_null ||
                 apply_unary(step, stack[depth - 1], machine.columns[constant_side]);
    }
    if (!is_sound) *machine.trouble = 1;
  }
  return stack[0];
}
}  // namespace whorl::sql::device
