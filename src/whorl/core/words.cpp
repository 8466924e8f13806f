#include "whorl/core/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "whorl/core/error.hpp"

namespace whorl {
namespace {
/// Letters added, left out, replaced, or swapped with a neighbour.
std::size_t slips_between(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  std::vector<std::size_t> two_above = row;
  for (std::size_t down = 1; down <= one.size(); ++down) {
    std::swap(two_above, above);
    std::swap(above, row);
    row[0] = down;
    for (std::size_t at = 1; at <= other.size(); ++at) {
      const std::size_t differs = one[down - 1] == other[at - 1] ? 0 : 1;
      row[at] = std::min({above[at] + 1, row[at - 1] + 1, above[at - 1] + differs});
      if (down > 1 && at > 1 && one[down - 1] == other[at - 2] && one[down - 2] == other[at - 1]) {
        row[at] = std::min(row[at], two_above[at - 2] + 1);
      }
    }
  }
  return row.back();
}
}  // namespace

std::size_t characters_in(std::string_view utf8) {
  return static_cast<std::size_t>(
      std::ranges::count_if(utf8, [](char byte) { return (byte & 0xc0) != 0x80; }));
}

std::string ascii_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string shown(std::string_view text) {
  constexpr std::size_t most_bytes = 60;
  std::string result = "'";
  for (const char byte : text) {
    const bool starts_letter = (byte & 0xc0) != 0x80;
    if (result.size() > most_bytes && starts_letter) return result + "...'";
    const auto code = static_cast<unsigned char>(byte);
    result += code < ' ' || code == 0x7f ? fmt::format("\\x{:02x}", code) : std::string(1, byte);
  }
  return result + "'";
}

std::string in_a_list(std::span<const std::string> items) {
  constexpr std::size_t most = 8;
  if (items.size() < 2) return items.empty() ? "" : items.front();
  const std::size_t first = std::min(most, items.size() - 1);
  return fmt::format(
      "{} and {}", fmt::join(items.first(first), ", "),
      items.size() == first + 1 ? items.back() : fmt::format("{} more", items.size() - first));
}

std::string grouped(std::size_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::size_t place_among(const std::vector<std::string>& names, std::string_view typed,
                        std::string_view setting) {
  const auto found = std::ranges::find(names, ascii_lower(typed), ascii_lower);
  if (found != names.end()) return static_cast<std::size_t>(found - names.begin());
  throw UsageError(
      fmt::format("the {} must be one of {}, not {}", setting, in_a_list(names), shown(typed)));
}

const std::string& nearest_name(std::string_view typed, std::span<const std::string> names) {
  constexpr std::size_t compared_bytes = 64;
  const std::string wanted = ascii_lower(typed.substr(0, compared_bytes));
  return *std::ranges::min_element(names, {}, [&](std::string_view name) {
    return slips_between(wanted, ascii_lower(name.substr(0, compared_bytes)));
  });
}
}  // namespace whorl
