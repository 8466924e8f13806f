#pragma once
#include "whorl/core/sparse_rows.hpp"
#include "whorl/runtime/rotation.hpp"
#include "whorl/runtime/shared_model.hpp"

namespace whorl::detail {
/// Rows of one kind, shuffled so that neighbouring ids meet no more often than others, and then cut
/// into parts of equal work.
class ShuffledRows {
 public:
  /// Collective.
  ShuffledRows(Cluster& cluster, std::size_t rows, std::span<const Sample> samples,
               std::uint32_t Sample::* row, std::size_t parts);

  [[nodiscard]] std::size_t size() const { return rows_; }
  [[nodiscard]] std::uint32_t place_of(std::size_t row) const {
    return static_cast<std::uint32_t>(row * stride_ % rows_);
  }
  [[nodiscard]] std::size_t row_at(std::size_t place) const { return place * inverse_ % rows_; }
  [[nodiscard]] std::size_t part_of(std::size_t place) const { return parts_[place >> shift_]; }
  [[nodiscard]] Range places_of(Range parts) const {
    return {edges_[parts.begin], edges_[parts.end]};
  }
  [[nodiscard]] Range places_of(std::size_t part) const { return places_of({part, part + 1}); }

 private:
  std::size_t rows_;
  std::size_t stride_ = 1;
  std::size_t inverse_ = 1;
  int shift_ = 0;  // Work is counted in bins of places, so that no rank needs a count for each.
  std::vector<std::uint16_t> parts_;
  std::vector<std::size_t> edges_;
};

/// Where a SharedModel's rows are.
struct SharedRows {
  /// Collective.
  SharedRows(Context& run, const SharedModel::Options& chosen, std::span<const Sample> samples);

  /// Collective. A row for each cell of this rank's blocks, in which samples count places from the
  /// starts of their block and slice. Without rotation, a block is one cell.
  [[nodiscard]] SparseRows<Sample> arrange(std::span<const Sample> samples) const;

  [[nodiscard]] bool rotates() const { return options.sync == Sync::rotation; }
  [[nodiscard]] std::size_t owner_of(std::size_t block) const {
    return grid.owner_of(block, context.cluster().size());
  }
  [[nodiscard]] MatrixView<float> block(std::size_t index) { return blocks[index].view(); }
  /// It must be on this rank.
  [[nodiscard]] MatrixView<float> slice(std::size_t index);

  Context& context;
  SharedModel::Options options;
  Grid grid;
  Range own;  ///< Blocks.
  ShuffledRows local;
  ShuffledRows shared;
  std::vector<Matrix<float>> blocks;
  std::vector<Matrix<float>> slices;  ///< With rotation.
  Matrix<float> replica;              ///< Without it: all shared rows.
};

/// For each sample, its turn at its row's lock and who is next.
struct Ticket {
  static constexpr std::uint32_t nobody = UINT32_MAX;
  std::size_t sample = 0;  ///< In its block.
  std::size_t turn = 0;
  std::uint32_t next_rank = nobody;
};

// All are collective. The sweeps return the bytes that this rank sent.
[[nodiscard]] SparseRows<Ticket> issue_tickets(const SharedRows& rows,
                                               const SparseRows<Sample>& blocks);
std::size_t sweep_with_locks(SharedRows& rows, const SparseRows<Sample>& blocks,
                             const SparseRows<Ticket>& tickets, const SharedModel::Update& update);
std::size_t sweep_in_rounds(SharedRows& rows, const SparseRows<Sample>& blocks,
                            const SharedModel::Update& update);
}  // namespace whorl::detail
