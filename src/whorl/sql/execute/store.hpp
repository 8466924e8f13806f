#pragma once
#include <mutex>

#include "whorl/cluster/cluster.hpp"
#include "whorl/sql/execute/flow.hpp"

namespace whorl::sql {
/// Rows at rest, in numbered bins, and spilled past the budget. Within a bin they stand in the
/// order of the places of the morsels that they came from.
///
/// Threads add rows, then all ranks call settle() or regroup(), and perhaps broadcast(), and then
/// threads read.
class Store {
 public:
  struct Bin {
    std::size_t number = 0;
    std::size_t owner = 0;
    std::size_t rows = 0;
    std::size_t bytes = 0;  ///< Of its cells and texts, however they are cut into pieces.
  };

  Store(Columns columns, Memory memory);

  void add(std::size_t bin, std::size_t place, const Batch& batch);
  /// Row i goes to bins[i], which is below `count`.
  void split(std::size_t place, const Batch& batch, std::span<const std::uint32_t> bins,
             std::size_t count);

  /// This rank's pieces and rows so far, while no thread adds any.
  [[nodiscard]] std::size_t pieces() const { return pieces_.size(); }
  [[nodiscard]] std::size_t own_rows() const;
  /// A parcel of the pieces from `next` on, which ends once it has so many bytes.
  [[nodiscard]] Bytes pack(std::size_t& next, std::size_t bytes) const;
  /// Adds a parcel's pieces, or those whose places are `part` modulo `parts`.
  void receive(std::span<const std::byte> parcel, std::size_t part = 0, std::size_t parts = 1);

  /// For bins that each have rows on one rank only.
  void settle(Cluster& cluster);
  /// Moves each bin to the rank of its number, modulo `ranks`, which may be fewer than all.
  void regroup(Cluster& cluster, std::size_t ranks);
  /// Gives every rank all rows. It must be settled.
  void broadcast(Cluster& cluster);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  /// Those with rows, on all ranks, ascending.
  [[nodiscard]] const std::vector<Bin>& bins() const { return bins_; }
  [[nodiscard]] std::size_t rows() const;
  [[nodiscard]] std::size_t bytes() const;

  // NOLINTNEXTLINE(modernize-use-nodiscard): only a caller that has more to give needs it.
  bool read(std::size_t bin, const Emit& emit) const;
  /// What this rank has of some bins, as one batch.
  [[nodiscard]] Batch whole(Range bins = {0, SIZE_MAX}) const;

 private:
  class Arena;
  /// For each column, whether it has NULLs; then the cells and flags of each; then the long texts.
  struct Piece {
    std::size_t bin;
    std::size_t place;
    std::size_t rows;
    std::size_t bytes;
    std::size_t text_bytes;
    char* start;
  };

  void add(std::size_t bin, std::size_t place, const Batch& batch, const std::uint32_t* picked,
           std::size_t rows);
  char* make_room(Piece piece);
  [[nodiscard]] Batch batch_of(const Piece& piece) const;
  [[nodiscard]] std::span<const Piece> pieces_of(Range bins) const;
  void sort_pieces();
  void send(Cluster& cluster, const std::vector<Piece>& leaving, std::size_t ranks);
  static void append(const Piece& piece, Bytes& parcel);

  Columns columns_;
  Memory memory_;
  std::shared_ptr<Arena> arena_;
  std::mutex mutex_;
  std::vector<Piece> pieces_;
  std::vector<Bin> bins_;
};
using StorePointer = std::shared_ptr<const Store>;

/// A morsel for each bin, which run(bin, emit) makes.
[[nodiscard]] Source by_bin(const std::vector<Store::Bin>& bins,
                            std::function<void(std::size_t, const Emit&)> run);
[[nodiscard]] Flow flow_of(const StorePointer& store);
}  // namespace whorl::sql
