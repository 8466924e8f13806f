#pragma once
#include "cli/options.hpp"

namespace whorl::cli {
Command::Action declare_kmeans(Options& options);
Command::Action declare_info(Options& options);
}  // namespace whorl::cli
