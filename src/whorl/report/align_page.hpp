#pragma once
#include "whorl/report/page.hpp"
#include "whorl/sequence/align/align.hpp"

namespace whorl::report {
/// `duplicates` are reads, if they were marked.
[[nodiscard]] Page align_page(const std::string& title, const align::Summary& summary,
                              std::optional<std::uint64_t> duplicates);
}  // namespace whorl::report
