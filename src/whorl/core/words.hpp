#pragma once
#include <string>
#include <string_view>

namespace whorl {
/// "1 row", "2 rows".
[[nodiscard]] inline std::string counted(std::size_t count, std::string_view noun) {
  return std::to_string(count).append(" ").append(noun).append(count == 1 ? "" : "s");
}
}  // namespace whorl
