#pragma once
#include "whorl/report/page.hpp"
#include "whorl/report/sheet.hpp"
#include "whorl/sequence/search/search.hpp"

namespace whorl::report {
/// Draws queries as their hits come, and keeps none of those.
class SearchPage {
 public:
  SearchPage(sequence::Records queries, sequence::Records database)
      : queries_(std::move(queries)), database_(std::move(database)) {}

  void add(const search::QueryHits& found);
  [[nodiscard]] Page finish(std::string_view queries, std::string_view database,
                            const search::Summary& summary) const;

 private:
  sequence::Records queries_;
  sequence::Records database_;
  std::vector<Sheet::Row> rows_;
  std::vector<std::pair<std::string, Html>> drawings_;
  std::size_t drawn_bytes_ = 0;
};
}  // namespace whorl::report
