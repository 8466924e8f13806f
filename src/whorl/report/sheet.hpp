#pragma once
#include <string>
#include <vector>

#include "whorl/report/html.hpp"

namespace whorl::report {
/// A small table for people, on a page or a terminal.
struct Sheet {
  struct Cell {
    std::string text;
    bool is_marked = false;
  };
  using Row = std::vector<Cell>;

  std::string title;
  std::string caption;
  std::string marks;  ///< What a mark means.
  std::vector<std::string> header;
  std::size_t labels = 1;  ///< So many columns are names, and the others numbers.
  std::vector<Row> rows;

  /// Each shows so many rows at most, and says how many it leaves out.
  [[nodiscard]] Html as_card(std::size_t most_rows) const;
  [[nodiscard]] std::string as_text(std::size_t most_rows) const;
};
}  // namespace whorl::report
