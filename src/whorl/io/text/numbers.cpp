#include "whorl/io/text/numbers.hpp"

#include <arrow/util/value_parsing.h>

#include <algorithm>
#include <string>

#include "whorl/io/file_format.hpp"
#include "whorl/io/text/records.hpp"

namespace whorl::io {
namespace {
constexpr std::string_view digits = "0123456789";

std::optional<double> parse_plain(std::string_view cell, char decimal) {
  double value = 0;
  if (!arrow::internal::StringToFloat(cell.data(), cell.size(), decimal, &value)) return {};
  return value;
}

// `cell` without the marks between its thousands, if it has some and all are in their places.
std::optional<std::string> ungrouped(std::string_view cell, char mark) {
  const std::size_t first = cell.starts_with('-') || cell.starts_with('+') ? 1 : 0;
  std::size_t at = cell.find_first_not_of(digits, first);
  if (at == first || at > first + 3 || cell[at] != mark || cell[first] == '0') return {};
  std::string plain(cell.substr(0, at));
  for (; at < cell.size() && cell[at] == mark; at += 4) {
    if (std::min(cell.find_first_not_of(digits, at + 1), cell.size()) != at + 4) return {};
    plain += cell.substr(at + 1, 3);
  }
  return plain.append(cell.substr(at));
}

// What text copied from a typeset page has: no-break spaces around it, and a true minus sign.
std::string without_typography(std::string_view cell) {
  constexpr std::string_view no_break_space = "\u00a0";
  constexpr std::string_view minus = "\u2212";
  while (cell.starts_with(no_break_space)) cell = trimmed(cell.substr(no_break_space.size()));
  while (cell.ends_with(no_break_space)) {
    cell = trimmed(cell.substr(0, cell.size() - no_break_space.size()));
  }
  if (cell.starts_with(minus)) return std::string("-").append(cell.substr(minus.size()));
  return std::string(cell);
}

std::optional<double> parse_unusual(std::string_view cell, const NumberStyle& style) {
  static constexpr std::string_view missing[] = {"",     "NA",   "N/A",  "n/a",  "#N/A",
                                                 "<NA>", "null", "NULL", "None", "\\N"};
  if (std::ranges::find(missing, cell) != std::end(missing)) {
    return std::numeric_limits<double>::quiet_NaN();
  }
  const std::string lower = ascii_lower(cell);
  if (lower == "true" || lower == "false") return lower == "true" ? 1 : 0;
  const auto plain =
      style.grouped ? ungrouped(cell, style.decimal == '.' ? ',' : '.') : std::nullopt;
  return parse_plain(plain ? *plain : cell, style.decimal);
}
}  // namespace

std::optional<double> parse_number(std::string_view cell, const NumberStyle& style) {
  cell = trimmed(cell);
  if (style.doubts_dots && has_thousands_shape(cell, '.')) return std::nullopt;
  if (const auto value = parse_plain(cell, style.decimal)) return value;
  return parse_unusual(without_typography(cell), style);
}

bool has_thousands_shape(std::string_view cell, char mark) {
  const auto plain = ungrouped(without_typography(cell), mark);
  return plain && plain->find_first_not_of(digits, 1) == std::string::npos;
}
}  // namespace whorl::io
