#pragma once
#include "whorl/learn/gtm/gtm.hpp"
#include "whorl/learn/mds/mds.hpp"
#include "whorl/report/map_view.hpp"

namespace whorl::report {
/// `data` is what the input is called.
[[nodiscard]] Page mds_page(std::string_view data, std::size_t rows, const mds::Result& result,
                            const MapView& view);
[[nodiscard]] Page gtm_page(std::string_view data, std::size_t rows, const gtm::Result& result,
                            const MapView& view);
}  // namespace whorl::report
