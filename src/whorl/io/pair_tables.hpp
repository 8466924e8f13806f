#pragma once
#include "whorl/io/table_writer.hpp"
#include "whorl/sequence/pairwise/pairwise.hpp"

/// The results of pairwise::run as tables.
namespace whorl::io {
class PairTable {
 public:
  PairTable(sequence::Records queries, sequence::Records targets, bool has_cigars)
      : sides_{std::move(queries), std::move(targets)}, has_cigars_(has_cigars) {}

  void add(std::span<const pairwise::Pair> pairs);
  void clear();
  /// Collective. Every rank gets the root's rows.
  void share(Cluster& cluster);
  /// They last until the table changes.
  [[nodiscard]] std::vector<Column> columns() const;

 private:
  std::array<sequence::Records, 2> sides_;
  bool has_cigars_;
  std::array<std::vector<std::string>, 3> texts_;
  std::array<std::vector<std::int64_t>, 5> numbers_;
  std::vector<double> identities_;
};

/// 1 − identity for all pairs among some sequences. Only the root keeps them, as a triangle.
class Distances {
 public:
  Distances(const Context& context, sequence::Records sequences);

  void add(std::span<const pairwise::Pair> pairs);
  /// Collective. Every rank gets it.
  [[nodiscard]] Matrix<double> square(Cluster& cluster) const;
  /// Collective. The ids head the columns.
  void write(Context& context, OutputFile& file) const;

 private:
  /// Fills whole rows of the square, from `first` on.
  void copy_rows(std::size_t first, MatrixView<double> rows) const;
  /// `row` is less than `column`.
  [[nodiscard]] std::size_t place(std::size_t row, std::size_t column) const {
    return row * (2 * sequences_.records() - row - 3) / 2 + column - 1;
  }

  sequence::Records sequences_;
  Memory memory_;
  Buffer<double> triangle_;
};
}  // namespace whorl::io
