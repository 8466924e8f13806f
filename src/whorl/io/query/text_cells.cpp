#include "whorl/io/query/text_cells.hpp"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "whorl/core/words.hpp"
#include "whorl/sql/values/calendar.hpp"
#include "whorl/sql/values/cells.hpp"
#include "whorl/sql/values/spelling.hpp"

namespace whorl::io {
namespace {
using namespace sql;

constexpr unsigned as_flag = 1;
constexpr unsigned as_bigint = 2;
constexpr unsigned as_decimal = 4;
constexpr unsigned as_double = 8;
constexpr unsigned as_date = 16;
constexpr unsigned as_timestamp = 32;
// For dates such as 3/4/2020.
constexpr unsigned day_first = 64;
constexpr unsigned month_first = 128;
constexpr unsigned any_order = day_first | month_first;
constexpr unsigned without_order = 256;

bool is_digit(char letter) { return '0' <= letter && letter <= '9'; }

/// The number parser knows the words for it, and gives NaN for all.
bool is_missing(std::string_view cell) {
  if (cell.empty()) return true;
  if (cell.size() > 4 || is_digit(cell.back())) return false;
  const auto value = parse_number(cell, {});
  return value && std::isnan(*value) && !ascii_lower(cell).ends_with("nan");
}

/// The same with the year first, if it stands last.
std::optional<std::string> reordered(std::string_view cell, bool is_day_first) {
  const std::size_t one = cell.find_first_of("/-");
  const std::size_t two = one <= 2 ? cell.find(cell[one], one + 1) : std::string_view::npos;
  if (two > 5 || cell.size() < two + 5) return std::nullopt;
  const std::string_view first = cell.substr(0, one);
  const std::string_view second = cell.substr(one + 1, two - one - 1);
  return fmt::format("{}-{}-{}{}", cell.substr(two + 1, 4), is_day_first ? second : first,
                     is_day_first ? first : second, cell.substr(two + 5));
}

unsigned ways_as_moment(std::string_view cell) {
  return parse_date(cell) ? as_date | as_timestamp : parse_timestamp(cell) ? as_timestamp : 0;
}

unsigned ways_as_whole(std::string_view cell, std::size_t digits) {
  if (digits <= 15) return as_bigint | as_decimal | as_double;
  Word value = 0;
  const bool fits =
      std::from_chars(cell.begin() + (cell[0] == '+' ? 1 : 0), cell.end(), value).ec == std::errc{};
  return (fits ? as_bigint : 0) | (digits <= Type::most_digits ? as_decimal | as_double : 0);
}

unsigned ways_to_read(std::string_view cell, const NumberStyle& style) {
  if (parse_number(cell, style))
    return cell.back() == 'e' || cell.back() == 'E' ? as_flag : as_double;
  if (!is_digit(cell[0])) return 0;
  if (const unsigned ways = ways_as_moment(cell)) return ways | any_order | without_order;
  unsigned ways = 0;
  for (const unsigned order : {day_first, month_first}) {
    const auto text = reordered(cell, order == day_first);
    if (const unsigned own = text ? ways_as_moment(*text) : 0) ways |= own | order;
  }
  return ways;
}

bool has_unclear_order(unsigned ways) { return (ways & (any_order | without_order)) == any_order; }
}  // namespace

void Evidence::add(std::string_view cell, bool was_quoted, const NumberStyle& style,
                   std::size_t line) {
  cell = trimmed(cell);
  if (is_missing(cell) || (words > 16 && words > values / 2)) return;
  const std::string_view rest = cell.substr(cell[0] == '-' || cell[0] == '+' ? 1 : 0);
  const bool is_whole = !rest.empty() && std::ranges::all_of(rest, is_digit);
  unsigned own = is_whole ? ways_as_whole(cell, rest.size()) : ways_to_read(cell, style);
  if (is_whole && rest.size() > 1 && rest[0] == '0') own = 0, has_leading_zero = true;
  has_long_whole |= is_whole && rest.size() > 15 && (rest.size() > 16 || rest > "9007199254740992");
  has_unquoted |= !was_quoted;
  ways &= own;
  ++values;
  if (own == 0 && words++ == 0) first_word_line = line;
}

void Evidence::add(const Evidence& later) {
  ways &= later.ways;
  if (words == 0) first_word_line = later.first_word_line;
  values += later.values;
  words += later.words;
  has_leading_zero |= later.has_leading_zero;
  has_long_whole |= later.has_long_whole;
  has_unquoted |= later.has_unquoted;
}

Type Evidence::type() const {
  if (values == 0) return Kind::unknown;
  if ((ways & as_flag) != 0) return Kind::boolean;
  if ((ways & as_bigint) != 0) return Kind::bigint;
  if ((ways & as_decimal) != 0) return {Kind::decimal, Type::most_digits};
  if ((ways & as_double) != 0) return Kind::double_precision;
  if ((ways & any_order) == 0 || has_unclear_order(ways)) return Kind::text;
  return (ways & as_date) != 0 ? Kind::date : Kind::timestamp;
}

std::string Evidence::doubt() const {
  if (type().is_float() && has_long_whole)
    return "some cells are no whole numbers; that rounds those beyond 2^53";
  if (!type().is_text() || values == 0 || has_leading_zero) return "";
  if (has_unclear_order(ways))
    return "nothing shows whether its dates have the day or the month first";
  if (words == 0) return "its cells are of several types";
  return 2 * words <= values
             ? fmt::format("line {} has neither a number nor a date there", first_word_line)
             : "";
}

bool read_cell(std::string_view cell, const Evidence& evidence, const NumberStyle& style,
               Vector& column, std::size_t row) {
  cell = trimmed(cell);
  if (is_missing(cell)) return false;
  if (column.type.is_float()) {
    column.cells<double>()[row] = parse_number(cell, style).value_or(NAN);
  } else if (column.type.is_moment()) {
    const auto turned = (evidence.ways & without_order) == 0
                            ? reordered(cell, (evidence.ways & day_first) != 0)
                            : std::nullopt;
    const Word time = parse_timestamp(turned ? *turned : cell, true).value_or(0);
    column.cells<Word>()[row] = column.type.kind == Kind::date ? time / microseconds_per_day : time;
  } else {
    parse_value(cell, column, row);
  }
  return true;
}
}  // namespace whorl::io
