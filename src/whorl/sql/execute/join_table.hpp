#pragma once
#include "whorl/core/buffer.hpp"
#include "whorl/sql/execute/groups.hpp"
#include "whorl/sql/execute/key_set.hpp"

namespace whorl::sql {
/// What a join's conditions say of its two sides, by places in their batches.
struct JoinKeys {
  /// The build side's value is at least the probe side's, or at most.
  struct Bound {
    std::size_t build;
    std::size_t probe;
    bool is_lower;
  };

  std::vector<std::size_t> build;
  std::vector<std::size_t> probe;
  std::vector<bool> matches_null;
  std::vector<Bound> bounds;
};

/// The rows of a build side, in a run for each key.
///
/// Integer keys of a modest range find their run by counting bits, and others through a hash table.
/// Without keys there is one run, which gives nested loops. Long runs are sorted by the first
/// inequality, and probes then merge with them.
class JoinTable {
 public:
  /// The rows of a batch that have candidates, and the run of each.
  struct Found {
    Picks rows;
    Picks runs;
  };

  /// `first_key` may be null.
  JoinTable(Batch rows, JoinKeys keys, std::shared_ptr<const KeySet> first_key,
            const Memory& memory);

  [[nodiscard]] Found find(const Batch& probe) const;
  /// For each that was found, the places that its inequalities leave.
  [[nodiscard]] std::vector<Range> candidates(const Batch& probe, const Found& found) const;

  /// For skip(): a word for each probe row, or none.
  [[nodiscard]] std::vector<std::uint64_t> thresholds(const Batch& probe) const;
  /// The first of some places that may pass the second inequality. One long interval would
  /// otherwise make candidates of all that start within it.
  [[nodiscard]] std::size_t skip(Range places, std::uint64_t threshold) const;

  [[nodiscard]] const Batch& rows() const { return rows_; }
  [[nodiscard]] std::size_t runs() const { return starts_.size() - 1; }
  /// Of the runs, and the end of the last.
  [[nodiscard]] const Buffer<std::uint32_t>& starts() const { return starts_; }
  [[nodiscard]] const Buffer<std::uint32_t>& order() const { return order_; }
  [[nodiscard]] const std::vector<Buffer<std::uint64_t>>& envelopes() const { return envelopes_; }
  [[nodiscard]] std::uint32_t row_at(std::size_t place) const { return order_[place]; }
  /// Then a run's number is its place.
  [[nodiscard]] bool is_unique() const { return runs() == rows_.rows; }
  [[nodiscard]] const char* method() const;

 private:
  [[nodiscard]] Picks runs_by_bits(const Vector& values, std::uint32_t of_null) const;
  /// Returns how many runs there are.
  std::size_t number_runs(Buffer<std::uint32_t>& runs, const Memory& memory);
  void sort_runs(const Buffer<std::uint32_t>& runs, const Memory& memory);

  void find_peaks(std::span<const std::uint64_t> words, bool is_lower, const Memory& memory);

  Batch rows_;
  JoinKeys keys_;
  std::shared_ptr<const KeySet> bits_;
  Picks counts_;  // Of the bits before each word, and of all.
  GroupTable groups_;
  Buffer<std::uint32_t> starts_;
  Buffer<std::uint32_t> order_;
  /// For each bound, the greatest word of a run up to each place, or the least from there on.
  std::vector<Buffer<std::uint64_t>> envelopes_;
  /// The second bound's words, and level by level the greatest of each few.
  std::vector<Buffer<std::uint64_t>> peaks_;
};
}  // namespace whorl::sql
