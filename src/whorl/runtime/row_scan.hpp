#pragma once
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "whorl/core/matrix.hpp"
#include "whorl/runtime/context.hpp"

namespace whorl {
/// Neighbouring rows of a table. NaN is a missing value.
struct RowRun {
  std::size_t first = 0;  ///< How many rows of all ranks come before them.
  MatrixView<const double> values;
  std::span<const std::string> labels;  ///< One for each row, if the table has labels.
  std::size_t thread = 0;
};

/// A table that is never held, but can be read again and again. Each rank reads a share.
class RowScan {
 public:
  /// Called on many threads at once, in no certain order.
  using Visit = std::function<void(const RowRun&)>;
  /// Called on the thread that scans, between waves of visits and after the last, with about the
  /// share that is done. A wave's rows all come before the next one's. It must not communicate.
  using Pause = std::function<void(double)>;

  RowScan() = default;
  RowScan(const RowScan&) = delete;
  RowScan& operator=(const RowScan&) = delete;
  virtual ~RowScan() = default;

  /// For messages. May be empty.
  [[nodiscard]] virtual std::string name() const = 0;
  /// Collective. The table's first `rows` rows, or all that it has, on every rank.
  [[nodiscard]] virtual Matrix<double> head(Context& context, std::size_t rows) = 0;
  /// Collective. Returns false if RowRun::first was wrong, as only a first scan can find it to be.
  virtual bool scan(Context& context, const Visit& visit, const Pause& pause) = 0;
};

/// Rows in memory: each rank's own, taken in rank order. It refers to the caller's.
class MatrixScan final : public RowScan {
 public:
  /// Shows the `picked` columns, in that order, or else all.
  explicit MatrixScan(RealMatrixView rows, std::vector<std::size_t> picked = {},
                      std::span<const std::string> labels = {});

  [[nodiscard]] std::string name() const override { return ""; }
  [[nodiscard]] Matrix<double> head(Context& context, std::size_t rows) override;
  bool scan(Context& context, const Visit& visit, const Pause& pause) override;

 private:
  [[nodiscard]] MatrixView<const double> slice(Range rows, std::vector<double>& scratch) const;

  RealMatrixView rows_;
  std::vector<std::size_t> picked_;
  std::span<const std::string> labels_;
};

constexpr std::size_t scan_block_rows = 2048;

/// As RowScan::scan, for runs that begin at each multiple of scan_block_rows and have no labels.
/// Their edges are the same for any threads, ranks or file format, so sums may round within one.
bool scan_blocks(Context& context, RowScan& table, const RowScan::Visit& visit,
                 const RowScan::Pause& pause);
}  // namespace whorl
