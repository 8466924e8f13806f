// Moves a square matrix from the ranks that read its rows to those that own its tiles.
#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include "whorl/cluster/collectives.hpp"
#include "whorl/core/words.hpp"
#include "whorl/learn/mds/triangle.hpp"

namespace whorl::mds {
namespace {
constexpr std::size_t side = Tiling::side;

/// Of all that are found, the first in the matrix is told.
struct Fault {
  enum class Kind : std::uint8_t { negative, infinite, diagonal, uneven };
  std::array<std::size_t, 2> cell{SIZE_MAX, SIZE_MAX};
  Kind kind = Kind::negative;
  double value = 0;
  double mirrored = 0;
};

/// The cells of some rows of one block, in the columns of another.
struct Patch {
  Range rows;
  std::size_t block = 0;
};

template <class Real>
class Tiler {
 public:
  Tiler(Context& context, RealMatrixView rows, const maps::Sample& sample, bool has_zero_diagonal)
      : context_(context),
        cluster_(context.cluster()),
        rows_(rows),
        sample_(sample),
        tiling_(cluster_, sample.size()),
        has_zero_diagonal_(has_zero_diagonal) {}

  TiledMatrix<Real> run() {
    matrix_.scale = greatest();
    cluster_.together([&] {
      matrix_.tiles = {{tiling_.own.size() * Tile<Real>::cells, -1, context_.memory()},
                       tiling_.own.size(),
                       Tile<Real>::cells};
    });
    const std::size_t first = sample_.own.begin / side;
    const std::size_t rounds = cluster_.allreduce(divide_up(sample_.own.end, side) - first, Max{});
    for (const bool is_upper : {true, false}) {
      for (std::size_t round = 0; round < rounds; ++round) {
        context_.report({"checking", "blocks", static_cast<double>(round + (is_upper ? 0 : rounds)),
                         static_cast<double>(2 * rounds)});
        const std::size_t begin =
            std::clamp((first + round) * side, sample_.own.begin, sample_.own.end);
        deal({begin, std::min((first + round + 1) * side, sample_.own.end)}, is_upper);
        context_.stop_if_asked();
      }
    }
    matrix_.is_one_sided = cluster_.allreduce(is_one_sided_ ? 1 : 0, Max{}) == 1;
    return std::move(matrix_);
  }

  [[nodiscard]] Fault first_fault() {
    return std::ranges::min(cluster_.allgather(fault_), {}, &Fault::cell);
  }

 private:
  [[nodiscard]] double greatest() {
    std::vector<double> highest(context_.threads().count());
    context_.threads().for_ranges(
        sample_.own.size(), rows_.rows_per_task(), [&](Range range, std::size_t thread) {
          double high = highest[thread];
          rows_.visit([&](auto all) {
            for (std::size_t at = range.begin; at < range.end; ++at) {
              const auto row = all.row(sample_.own_row_at(sample_.own.begin + at));
              for (std::size_t place = 0; place < sample_.size(); ++place) {
                const double value = row[sample_.row_at(place)];
                if (value > high && value <= greatest_value) high = value;
              }
            }
          });
          highest[thread] = high;
        });
    const double high = cluster_.allreduce(std::ranges::max(highest), Max{});
    return high > 1 / greatest_value ? high : 1;
  }

  void blame(Fault fault) {
    const std::scoped_lock lock(mutex_);
    if (fault.cell < fault_.cell) fault_ = fault;
  }

  /// Rounding may have left a little below 0, or on the diagonal.
  void read(Patch patch, Real* cells) {
    const Range columns = tiling_.block(patch.block);
    rows_.visit([&](auto all) {
      for (std::size_t row = patch.rows.begin; row < patch.rows.end; ++row, cells += side) {
        const auto values = all.row(sample_.own_row_at(row));
        for (std::size_t column = columns.begin; column < columns.end; ++column) {
          const double value =
              row == column && !has_zero_diagonal_ ? 0 : values[sample_.row_at(column)];
          const double share = value / matrix_.scale;
          if (share < -1e-6 || value > greatest_value) {
            blame(
                {{row, column}, value < 0 ? Fault::Kind::negative : Fault::Kind::infinite, value});
          } else if (row == column && has_zero_diagonal_ && share > 1e-3) {
            blame({{row, column}, Fault::Kind::diagonal, value});
          }
          cells[column - columns.begin] =
              std::isnan(share) ? -1 : static_cast<Real>(std::clamp(share, 0.0, 1.0));
        }
      }
    });
  }

  void store(Patch patch, const Real* cells, bool is_upper) {
    const Range columns = tiling_.block(patch.block);
    const MatrixView tile(
        matrix_.tiles.row(tiling_.index_of(patch.rows.begin / side, patch.block)).data(), side,
        side);
    for (std::size_t row = patch.rows.begin; row < patch.rows.end; ++row, cells += side) {
      const std::size_t end = is_upper ? columns.end : std::min(row, columns.end);
      for (std::size_t column = is_upper ? std::max(row + 1, columns.begin) : columns.begin;
           column < end; ++column) {
        const Real value = cells[column % side];
        Real& kept =
            is_upper ? tile.row(row % side)[column % side] : tile.row(column % side)[row % side];
        if (!is_upper && value != kept) {
          if (std::min(value, kept) < 0) {
            is_one_sided_.store(true, std::memory_order_relaxed);
          } else if (std::abs(value - kept) > 1e-5) {
            blame(
                {{column, row}, Fault::Kind::uneven, kept * matrix_.scale, value * matrix_.scale});
          }
        }
        if (kept < 0) kept = value;
      }
    }
  }

  void deal(Range rows, bool is_upper) {
    const std::size_t own_block = rows.begin / side;
    const Range blocks = rows.size() == 0 ? Range{}
                         : is_upper       ? Range{own_block, tiling_.blocks()}
                                          : Range{0, own_block + 1};
    std::vector<ByteWriter> writers(cluster_.size());
    context_.threads().for_each(blocks.size(), [&](std::size_t index, std::size_t) {
      const Patch patch{rows, blocks.begin + index};
      std::vector<Real> cells(rows.size() * side);
      read(patch, cells.data());
      const std::size_t owner = tiling_.owner_of(own_block, patch.block);
      if (owner == cluster_.rank()) return store(patch, cells.data(), is_upper);
      const std::scoped_lock lock(mutex_);
      writers[owner].write(patch);
      writers[owner].write(cells);
    });
    for (const Bytes& parcel : detail::exchange(cluster_, writers)) {
      for (ByteReader reader(parcel); !reader.done(); context_.memory().relax()) {
        const auto patch = reader.read<Patch>();
        store(patch, reader.read<std::vector<Real>>().data(), is_upper);
      }
    }
  }

  static constexpr double greatest_value = 1e100;
  Context& context_;
  Cluster& cluster_;
  RealMatrixView rows_;
  const maps::Sample& sample_;
  Tiling tiling_;
  bool has_zero_diagonal_;
  TiledMatrix<Real> matrix_;
  std::atomic<bool> is_one_sided_ = false;
  std::mutex mutex_;
  Fault fault_;
};

std::string explain(const Fault& fault, const std::string& row, const std::string& column,
                    std::string_view what) {
  const std::string cell =
      fmt::format("row {}, column {}: the {} {:.7g}", row, column, what, fault.value);
  if (fault.kind == Fault::Kind::negative) return cell + " is negative";
  if (fault.kind == Fault::Kind::infinite)
    return cell + " is beyond 1e100; leave a cell empty if it is not known";
  if (fault.kind == Fault::Kind::diagonal)
    return cell +
           " is on the diagonal, which must be 0; these may be similarities, or the rows in "
           "another order than the columns";
  return fmt::format("{} faces {:.7g} in row {}, column {}; the matrix must be symmetric", cell,
                     fault.mirrored, column, row);
}
}  // namespace

template <class Real>
TiledMatrix<Real> tile_matrix(Context& context, RealMatrixView rows, const maps::Sample& sample,
                              std::span<const std::string> names, std::string_view what) {
  Tiler<Real> tiler(context, rows, sample, what == "distance");
  TiledMatrix<Real> matrix = tiler.run();
  const Fault fault = tiler.first_fault();
  if (fault.cell == Fault().cell) return matrix;
  const auto name = [&](std::size_t place) {
    const std::size_t row = sample.row_at(place);
    return names.empty() ? std::to_string(row + 1) : shown(names[row]);
  };
  throw InputError(explain(fault, name(fault.cell[0]), name(fault.cell[1]), what));
}

template TiledMatrix<float> tile_matrix(Context&, RealMatrixView, const maps::Sample&,
                                        std::span<const std::string>, std::string_view);
template TiledMatrix<double> tile_matrix(Context&, RealMatrixView, const maps::Sample&,
                                         std::span<const std::string>, std::string_view);
}  // namespace whorl::mds
