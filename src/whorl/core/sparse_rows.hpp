#pragma once
#include <span>
#include <vector>

#include "whorl/core/bisect.hpp"
#include "whorl/core/list.hpp"

namespace whorl {
/// Rows of unequal lengths, stored one after another.
template <class Entry>
class SparseRows {
 public:
  SparseRows() : SparseRows(Memory()) {}
  explicit SparseRows(const Memory& memory) : starts_(memory), entries_(memory) {
    starts_.push_back(0);
  }

  void add_row(std::span<const Entry> entries) {
    std::ranges::copy(entries, add_row(entries.size()));
  }
  /// Its entries have no certain value. Returns the first.
  Entry* add_row(std::size_t length) {
    starts_.push_back(entries_.size() + length);
    return entries_.extend(length);
  }

  [[nodiscard]] std::size_t rows() const { return starts_.size() - 1; }
  /// Where each row begins among the entries, and where the last ends.
  [[nodiscard]] std::span<const std::size_t> starts() const { return starts_; }
  [[nodiscard]] std::span<Entry> entries() { return entries_; }
  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] std::span<Entry> row(std::size_t index) {
    return {entries_.begin() + starts_[index], entries_.begin() + starts_[index + 1]};
  }
  [[nodiscard]] std::span<const Entry> row(std::size_t index) const {
    return {entries_.begin() + starts_[index], entries_.begin() + starts_[index + 1]};
  }

  /// Edges that cut the rows into runs of about so many `entries`, counting one more for each row.
  [[nodiscard]] std::vector<std::size_t> cut(std::size_t entries) const {
    std::vector<std::size_t> edges{0};
    for (std::size_t end = 1; end <= rows(); ++end) {
      if (end == rows() || starts_[end] - starts_[edges.back()] + end - edges.back() >= entries)
        edges.push_back(end);
    }
    return edges;
  }

 private:
  List<std::size_t> starts_;
  List<Entry> entries_;
};

/// The longest run of rows from `first` on, but at least one, that fits `budget` bytes with its
/// `starts`.
[[nodiscard]] inline Range fitting_rows(std::span<const std::size_t> starts, std::size_t first,
                                        std::size_t entry_bytes, std::size_t row_bytes,
                                        std::size_t budget) {
  const auto bytes_up_to = [&](std::size_t end) {
    return (starts[end] - starts[first]) * entry_bytes +
           (end + 1 - first) * (row_bytes + sizeof(std::size_t));
  };
  return {first, first_where({first + 2, starts.size()}, [&](std::size_t end) {
                   return bytes_up_to(end) > budget;
                 }) - 1};
}

/// Those of some `rows`.
template <class Item>
[[nodiscard]] std::span<Item> items_of(std::span<Item> items, std::span<const std::size_t> starts,
                                       Range rows) {
  return items.subspan(starts[rows.begin], starts[rows.end] - starts[rows.begin]);
}
}  // namespace whorl
