#include "whorl/core/version.hpp"

namespace whorl {
std::string_view version() { return WHORL_VERSION; }
}  // namespace whorl
