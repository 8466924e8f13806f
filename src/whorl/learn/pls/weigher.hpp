#pragma once
#include <memory>

#include "whorl/learn/pls/kernels.hpp"
#include "whorl/learn/pls/survey.hpp"

namespace whorl::pls {
/// The sums that some tiles of samples need.
struct Weighing {
  Draw draw;
  Range tiles;  ///< The same on all ranks.
  Range own;    ///< Those of them whose sums this rank wants.
  /// For sum_products, with a row of `forms` for each of the `tiles`. Empty: it is for sum_cells.
  std::span<const std::size_t> factors;
  MatrixView<const double> forms;
  std::function<void(double)> report = [](double /*share_done*/) {};

  /// How many sums a tile has.
  [[nodiscard]] std::size_t size(const Layout& layout) const {
    return tile_samples * (factors.empty() ? round_up(layout.cells(), cell_group)
                                           : factors.size() * (layout.width() + factors.size()));
  }
};

/// Sums a table's rows under many weightings at once.
class Weigher {
 public:
  /// Up to so many rows are held by each rank, and the ranks share out the samples. More rows
  /// stream, and the ranks share out the rows.
  static constexpr std::size_t most_held_rows = 100'000;

  Weigher() = default;
  Weigher(const Weigher&) = delete;
  Weigher& operator=(const Weigher&) = delete;
  virtual ~Weigher() = default;

  /// How many tiles this rank would have in a weighing, if memory allowed.
  [[nodiscard]] virtual std::size_t good_tiles() const = 0;
  /// What each tile of a weighing costs this rank on the GPU.
  [[nodiscard]] virtual std::size_t gpu_bytes_per_tile() const = 0;
  /// Collective. A row for each own tile.
  [[nodiscard]] virtual Matrix<double> weigh(const Weighing& weighing) = 0;
};

/// Collective. It refers to all four.
[[nodiscard]] std::unique_ptr<Weigher> make_weigher(Context& context, RowScan& table,
                                                    const Sieve& sieve, const Survey& survey);
}  // namespace whorl::pls
