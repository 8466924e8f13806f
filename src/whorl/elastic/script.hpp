#pragma once
#include <string_view>

namespace whorl::elastic {
/// The Lua that makes every change to the queue. Its first argument names the operation.
extern const std::string_view queue_script;
}  // namespace whorl::elastic
