#include "whorl/sequence/pairwise/pair_blocks.hpp"

#include <fmt/format.h>

#include "whorl/core/error.hpp"

namespace whorl::pairwise {
namespace {
constexpr std::size_t most_pairs = 100'000'000'000;
constexpr double most_cells = 1e17;
constexpr std::size_t block_pairs = 1 << 15;
}  // namespace

AllPairs::AllPairs(const sequence::Records& queries, const sequence::Records& targets,
                   bool is_triangle) {
  const PairBlock all{{0, queries.records() - (is_triangle && queries.records() > 0 ? 1 : 0)},
                      {0, targets.records()},
                      is_triangle};
  if (targets.records() == 0) return;
  const auto cells_of = [&](std::size_t query, Range others) {
    return static_cast<double>(queries.range_of(query).size()) *
           static_cast<double>(targets.letters_of(others).size());
  };
  for (std::size_t query = 0; query < all.queries.end; ++query) {
    count += all.targets_of(query).size();
    cells += cells_of(query, all.targets_of(query));
  }
  if (count > most_pairs || cells > most_cells) {
    throw InputError(
        fmt::format("these are {:.2g} pairs with {:.2g} cells, and the limits are 1e+11 and 1e+17; "
                    "whorl search finds the similar ones much sooner",
                    static_cast<double>(count), cells));
  }

  // Enough blocks for many threads, each with enough pairs to fill the lanes, and none long.
  const double block_cells = std::clamp(cells / 128, 0x1p27, 0x1p33);
  double open_cells = block_cells;
  std::size_t open_pairs = 0;
  for (std::size_t query = 0; query < all.queries.end; ++query) {
    const Range row = all.targets_of(query);
    const double row_cells = cells_of(query, row);
    open_cells += row_cells;
    open_pairs += row.size();
    if (open_cells <= block_cells && open_pairs <= block_pairs) {
      ++blocks.back().queries.end;
      continue;
    }
    const std::size_t parts =
        std::min(row.size(), std::max(divide_up(row.size(), block_pairs),
                                      static_cast<std::size_t>(row_cells / block_cells)));
    for (std::size_t part = 0; part < parts; ++part) {
      const Range share = even_share(row.size(), part, parts);
      blocks.push_back(
          {{query, query + 1}, {row.begin + share.begin, row.begin + share.end}, is_triangle});
    }
    open_cells = parts == 1 ? row_cells : block_cells;
    open_pairs = row.size();
  }
}
}  // namespace whorl::pairwise
