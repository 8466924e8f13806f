#include "whorl/sql/execute/order.hpp"

#include <bit>
#include <numeric>

#include "whorl/primitives/sort.hpp"
#include "whorl/sql/expression/evaluate.hpp"
#include "whorl/sql/values/cells.hpp"

namespace whorl::sql {
namespace {
constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
constexpr std::size_t letters_per_word = 7;

/// A text's word ends with how many bytes are left, up to 8.
template <class Cell>
std::uint64_t word_of(const Cell& cell, std::size_t depth) {
  if constexpr (std::is_same_v<Cell, double>) {
    const auto bits = std::bit_cast<std::uint64_t>(cell + 0.0);
    return std::isnan(cell) ? UINT64_MAX : (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
  } else if constexpr (std::is_same_v<Cell, Text>) {
    const std::string_view rest = cell.view().substr(depth * letters_per_word);
    std::uint64_t word = std::min<std::size_t>(rest.size(), letters_per_word + 1);
    for (std::size_t at = 0; at < std::min(rest.size(), letters_per_word); ++at)
      word |= std::uint64_t{static_cast<unsigned char>(rest[at])} << (56 - 8 * at);
    return word;
  } else if constexpr (std::is_same_v<Cell, Interval>) {
    return word_of(length_of(cell), depth);
  } else if constexpr (std::is_same_v<Cell, Wide>) {
    // Most fit one word, which then tells them apart.
    if (depth == 0)
      return word_of(static_cast<Word>(std::clamp<Wide>(cell, INT64_MIN, INT64_MAX)), 0);
    return depth == 1 ? word_of(static_cast<Word>(cell >> 64), 0)
                      : static_cast<std::uint64_t>(cell);
  } else if constexpr (precision::Extended<Cell>) {
    return depth > 0 && !isfinite(cell) ? 0 : word_of(cell.term(depth), 0);
  } else {
    return static_cast<std::uint64_t>(cell) ^ sign_bit;
  }
}

bool has_more_words(Type type, std::uint64_t word, std::size_t depth) {
  if (type.is_text()) return (word & 0xff) > letters_per_word;
  if (type.is_extended()) return 8 * (depth + 1) < type.width();
  return type.width() == sizeof(Wide) &&
         (depth == 0 ? word == 0 || word == UINT64_MAX : depth == 1);
}

/// Sorts by one word, and then each run of ties by the next.
class Sorter {
 public:
  Sorter(const Batch& batch, const OrderKeys& keys, const Memory& memory,
         const SortPairs& elsewhere)
      : elsewhere_(elsewhere),
        batch_(batch),
        keys_(keys),
        memory_(memory),
        rows_(batch.rows, memory),
        words_(batch.rows, memory) {}

  Buffer<std::uint32_t> run() {
    memory_.for_runs(batch_.rows, [&](Range run) {
      std::iota(&rows_[run.begin], rows_.data() + run.end, run.begin);
    });
    add({{0, batch_.rows}, 0, 0});
    while (!ties_.empty()) {
      const Ties next = ties_.back();
      ties_.pop_back();
      refine(next);
    }
    return std::move(rows_);
  }

 private:
  struct Ties {
    Range rows;
    std::size_t key;
    std::size_t depth;
  };

  void add(Ties ties) {
    if (ties.rows.size() > 1 && ties.key < keys_.size()) ties_.push_back(ties);
  }

  /// Returns the other rows.
  Range set_nulls_apart(const Ties& ties, const Vector& column) {
    const bool come_first = keys_[ties.key].has_nulls_first;
    const std::size_t middle =
        std::stable_partition(
            rows_.data() + ties.rows.begin, rows_.data() + ties.rows.end,
            [&](std::uint32_t row) { return column.is_null(row) == come_first; }) -
        rows_.data();
    const Range front{ties.rows.begin, middle};
    const Range back{middle, ties.rows.end};
    add({come_first ? front : back, ties.key + 1, 0});
    return come_first ? back : front;
  }

  void refine(const Ties& ties) {
    const Vector& column = batch_.columns[keys_[ties.key].slot];
    const Range range = column.nulls && ties.depth == 0 ? set_nulls_apart(ties, column) : ties.rows;
    const std::uint64_t flip = keys_[ties.key].descends ? UINT64_MAX : 0;
    with_cell(column.type, [&]<class Cell>(Cell) {
      for (std::size_t at = range.begin; at < range.end; ++at) {
        words_[at] = word_of(column.cells<Cell>()[rows_[at]], ties.depth) ^ flip;
        if (at % (1 << 16) == 0) memory_.relax();
      }
    });
    sort_by_words(range);
    for (std::size_t first = range.begin, end = first; first < range.end; first = end) {
      while (end < range.end && words_[end] == words_[first]) ++end;
      if (end - first == 1) continue;
      const bool goes_deeper = has_more_words(column.type, words_[first] ^ flip, ties.depth);
      add({{first, end}, goes_deeper ? ties.key : ties.key + 1, goes_deeper ? ties.depth + 1 : 0});
    }
  }

  void sort_by_words(Range range) {
    const std::span words(words_.data() + range.begin, range.size());
    const std::span rows(rows_.data() + range.begin, range.size());
    if (std::ranges::is_sorted(words)) return;
    if (elsewhere_ && elsewhere_(words, rows)) return;
    static const Threads alone(1);
    if (range.size() > 256) return primitives::sort_pairs(alone, words, rows);
    few_.clear();
    for (std::size_t at = 0; at < rows.size(); ++at) few_.emplace_back(words[at], rows[at]);
    std::ranges::sort(few_);
    for (std::size_t at = 0; at < rows.size(); ++at) std::tie(words[at], rows[at]) = few_[at];
  }

  const SortPairs& elsewhere_;
  const Batch& batch_;
  const OrderKeys& keys_;
  const Memory& memory_;
  Buffer<std::uint32_t> rows_;
  Buffer<std::uint64_t> words_;
  std::vector<Ties> ties_;
  std::vector<std::pair<std::uint64_t, std::uint32_t>> few_;
};
}  // namespace

OrderKeys order_keys(const std::vector<SortKey>& keys, const Columns& layout) {
  OrderKeys found;
  for (const SortKey& key : keys)
    found.push_back({slots_of({key.column}, layout)[0], key.descends, key.has_nulls_first});
  return found;
}

std::vector<std::uint64_t> leading_words(const Batch& batch, OrderKey key) {
  const Vector& column = batch.columns[key.slot];
  std::vector<std::uint64_t> words(batch.rows);
  with_cell(column.type, [&, flip = key.descends ? UINT64_MAX : 0,
                          of_null = key.has_nulls_first ? 0 : UINT64_MAX]<class Cell>(Cell) {
    for (std::size_t row = 0; row < words.size(); ++row)
      words[row] = column.is_null(row) ? of_null : word_of(column.cells<Cell>()[row], 0) ^ flip;
  });
  return words;
}

int compare_rows(const Batch& one, std::size_t row, const Batch& other, std::size_t other_row,
                 const OrderKeys& keys) {
  for (const OrderKey& key : keys) {
    const Vector& a = one.columns[key.slot];
    const Vector& b = other.columns[key.slot];
    if (a.is_null(row) != b.is_null(other_row))
      return a.is_null(row) == key.has_nulls_first ? -1 : 1;
    if (const int sign = a.is_null(row) ? 0 : compare_cells(a, row, b, other_row); sign != 0)
      return key.descends ? -sign : sign;
  }
  return 0;
}

Buffer<std::uint32_t> sorted_rows(const Batch& batch, const OrderKeys& keys, const Memory& memory,
                                  const SortPairs& elsewhere) {
  return Sorter(batch, keys, memory, elsewhere).run();
}
}  // namespace whorl::sql
