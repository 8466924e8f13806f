#pragma once
#include "whorl/learn/kmeans/profile.hpp"
#include "whorl/report/page.hpp"

namespace whorl::report {
/// `columns` are the names of the features of the table called `data`.
[[nodiscard]] Page kmeans_page(std::string_view data, const std::vector<std::string>& columns,
                               kmeans::Metric metric, const kmeans::Result& result,
                               const kmeans::Profile& profile);
}  // namespace whorl::report
