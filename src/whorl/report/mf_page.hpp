#pragma once
#include <map>

#include "whorl/learn/mf/mf.hpp"
#include "whorl/report/page.hpp"

namespace whorl::report {
struct FactorStory {
  std::string title;
  std::size_t ratings = 0;
  /// How many users, and items, have each number of partners.
  std::map<std::size_t, std::size_t> users;
  std::map<std::size_t, std::size_t> items;
};

/// Collective.
[[nodiscard]] FactorStory tell_factors(Cluster& cluster, std::string title,
                                       const mf::Ratings& ratings, const mf::Result& result);
[[nodiscard]] Page mf_page(const FactorStory& story, const mf::Options& options,
                           const mf::Result& result);
}  // namespace whorl::report
