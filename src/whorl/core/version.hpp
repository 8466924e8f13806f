#pragma once
#include <string_view>

namespace whorl {
[[nodiscard]] std::string_view version();
}  // namespace whorl
