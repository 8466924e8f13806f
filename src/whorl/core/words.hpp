#pragma once
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace whorl {
/// "1 row", "2 rows".
[[nodiscard]] inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}

/// 1,234,567
[[nodiscard]] std::string grouped(std::size_t count);

[[nodiscard]] inline std::string_view trimmed(std::string_view text) {
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t')) text.remove_prefix(1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t')) text.remove_suffix(1);
  return text;
}

[[nodiscard]] std::size_t characters_in(std::string_view utf8);
[[nodiscard]] std::string ascii_lower(std::string_view text);

/// `text` for a message: in quotes, on one line, and cut short if it is long.
[[nodiscard]] std::string shown(std::string_view text);

/// "a, b and c". Of many, the first few and "5 more".
[[nodiscard]] std::string in_a_list(std::span<const std::string> items);

/// Which of the `names` was typed for a `setting`, in any case. Throws UsageError if none.
[[nodiscard]] std::size_t place_among(const std::vector<std::string>& names, std::string_view typed,
                                      std::string_view setting);

/// The one of `names`, which are not none, that the fewest slips of the keys turn into `typed`.
[[nodiscard]] const std::string& nearest_name(std::string_view typed,
                                              std::span<const std::string> names);
}  // namespace whorl
