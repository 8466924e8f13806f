#pragma once
#include "whorl/learn/pls/pls.hpp"
#include "whorl/report/page.hpp"

namespace whorl::report {
[[nodiscard]] Page pls_page(std::string_view data, const pls::Spec& spec,
                            const pls::Options& options, const pls::Result& result);

/// The main tables, for a terminal.
[[nodiscard]] std::string pls_summary(const pls::Spec& spec, const pls::Options& options,
                                      const pls::Result& result);
}  // namespace whorl::report
