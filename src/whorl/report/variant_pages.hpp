#pragma once
#include "whorl/report/page.hpp"
#include "whorl/sequence/call/call.hpp"
#include "whorl/sequence/maf/maf.hpp"

namespace whorl::report {
[[nodiscard]] Page call_page(const std::string& title, const call::Tally& tally,
                             std::size_t samples);
[[nodiscard]] Page maf_page(const std::string& title, const maf::Summary& summary);
}  // namespace whorl::report
