#include "whorl/sequence/pairwise/one_pair.hpp"

#include <fmt/format.h>

namespace whorl::pairwise {
namespace {
/// Of a strip whose columns and profile fit the first-level cache.
constexpr std::size_t strip_rows = 1024;
constexpr std::size_t most_kept_rows = 1 << 14;
}  // namespace

class OnePair::OwnBorder {
 public:
  OwnBorder(std::size_t size, const Memory& memory) : size_(size), values_(2 * size + 1, memory) {}
  /// A copy, with the corner.
  OwnBorder(Border from, std::size_t size, const Memory& memory) : OwnBorder(size, memory) {
    std::copy_n(from.cells - 1, size + 1, values_.data());
    std::copy_n(from.gaps, size, border().gaps);
  }

  [[nodiscard]] Border border() { return {values_.data() + 1, values_.data() + 1 + size_}; }

 private:
  std::size_t size_;
  Buffer<int> values_;
};

OnePair::OwnBorder OnePair::first_border(std::size_t letters) const {
  OwnBorder own(letters, memory_);
  const Border border = own.border();
  for (std::size_t at = 0; at < letters; ++at) {
    border.cells[at] = scoring_.mode == Mode::global
                           ? -scoring_.gap_open
                           : static_cast<int>(at + 1) * scoring_.gap_extend;
    border.gaps[at] = border.cells[at] - scoring_.gap_open;
  }
  return own;
}

bool OnePair::is_small(Range rows, Range columns) const {
  return rows.size() <= most_kept_rows &&
         (rows.size() + Strip::row_unit) * columns.size() <= kept_cells_;
}

Peak OnePair::sweep(Range rows, Range columns, Border top, Border left, bool keeps_cells) {
  const std::size_t height = keeps_cells ? rows.size() : strip_rows;
  Peak best;
  for (std::size_t first = rows.begin; first < rows.end; first += height) {
    pause_();
    const Peak peak = strip_.fill(query_, target_, {first, std::min(rows.end, first + height)},
                                  columns, top, left + (first - rows.begin), keeps_cells);
    if (peak.beats(best)) best = peak;
  }
  return best;
}

Peak OnePair::find_end(Letters query, Letters target, bool keeps_cells) {
  query_ = query;
  target_ = target;
  OwnBorder bottom = first_border(target.size());
  OwnBorder right = first_border(query.size());
  const Peak peak =
      sweep({0, query.size()}, {0, target.size()}, bottom.border(), right.border(), keeps_cells);
  if (scoring_.mode == Mode::local) return peak;
  const auto at = [&](int ramped, std::size_t row, std::size_t column) {
    return Peak{ramped - static_cast<int>(row + column) * scoring_.gap_extend, row, column};
  };
  Peak best = at(right.border().cells[query.size() - 1], query.size(), target.size());
  if (scoring_.mode == Mode::global) return best;
  const auto offer = [&](const Peak& end) { best = end.beats(best) ? end : best; };
  for (std::size_t row = 1; row < query.size(); ++row)
    offer(at(right.border().cells[row - 1], row, target.size()));
  for (std::size_t column = 1; column < target.size(); ++column)
    offer(at(bottom.border().cells[column - 1], query.size(), column));
  return best;
}

int OnePair::score(Letters query, Letters target) { return find_end(query, target, false).score; }

int OnePair::align(Letters query, Letters target) {
  const bool keeps_cells = is_small({0, query.size()}, {0, target.size()});
  const Peak end = find_end(query, target, keeps_cells);
  steps_.clear();
  extent_ = {};
  if (scoring_.mode == Mode::local && end.score == 0) return 0;
  row_ = end.row;
  column_ = end.column;
  move_ = Move::seek_end;
  sought_ = end.score;
  OwnBorder top = first_border(column_);
  if (keeps_cells) {
    walk(0, 0, top.border());
  } else {
    trace(0, 0, top.border(), first_border(row_).border());
  }
  if (scoring_.mode == Mode::global) {
    step('I', row_);
    step('D', column_);
  }
  extent_.query_begin = static_cast<std::uint32_t>(row_);
  extent_.target_begin = static_cast<std::uint32_t>(column_);
  return end.score;
}

// Filling the first half gives the second its border. All halves together fill the table 1.5 times.
void OnePair::trace(std::size_t first_row, std::size_t first_column, Border top,
                    Border left) {  // NOLINT(misc-no-recursion)
  while (move_ != Move::done && row_ > first_row && column_ > first_column) {
    Range rows{first_row, row_};
    Range columns{first_column, column_};
    const bool is_kept = is_small(rows, columns);
    const bool cuts_rows = rows.size() > std::max(columns.size(), Strip::row_unit);
    if (!is_kept && cuts_rows) rows.end = first_row + round_up(rows.size() / 2, Strip::row_unit);
    if (!is_kept && !cuts_rows) columns.end = first_column + columns.size() / 2;
    OwnBorder bottom(top, columns.size(), memory_);
    OwnBorder right(left, rows.size(), memory_);
    sweep(rows, columns, bottom.border(), right.border(), is_kept);
    if (is_kept) {
      walk(first_row, first_column, top);
    } else if (cuts_rows) {
      trace(rows.end, first_column, bottom.border(), left + rows.size());
    } else {
      trace(first_row, columns.end, top + columns.size(), right.border());
    }
  }
}

void OnePair::walk(std::size_t first_row, std::size_t first_column, Border top) {
  const auto cell = [&](std::size_t row, std::size_t column) {
    return row == first_row ? (top.cells - 1)[column - first_column]
                            : strip_.cell(row - first_row - 1, column - first_column);
  };
  const auto comes_from_above = [&](int value) {
    for (std::size_t row = row_ - 1; row > first_row; --row) {
      const int above = cell(row, column_);
      // A gap from further up would have raised that cell too.
      if (above < value || above - scoring_.gap_open == value) return above >= value;
    }
    return top.gaps[column_ - first_column - 1] == value;
  };
  while (move_ != Move::done && row_ > first_row && column_ > first_column) {
    const int value = cell(row_, column_);
    const int score = value - static_cast<int>(row_ + column_) * scoring_.gap_extend;
    const std::uint8_t across = query_[row_ - 1];
    const std::uint8_t down = target_[column_ - 1];
    if (move_ == Move::seek_end && score != sought_) {
      --row_;
    } else if (move_ == Move::seek_end) {
      extent_.query_end = static_cast<std::uint32_t>(row_);
      extent_.target_end = static_cast<std::uint32_t>(column_);
      move_ = Move::decide;
    } else if (move_ != Move::decide && value - scoring_.gap_open != sought_) {
      step(move_ == Move::gap_up ? 'I' : 'D');
    } else if (scoring_.mode == Mode::local && score == 0) {
      move_ = Move::done;
    } else if (value == cell(row_ - 1, column_ - 1) + scoring_.scores[across][down] +
                            2 * scoring_.gap_extend) {
      move_ = Move::decide;
      step(scoring_.meanings[across] == scoring_.meanings[down] ? '=' : 'X');
    } else {
      move_ = comes_from_above(value) ? Move::gap_up : Move::gap_left;
      sought_ = value;
      step(move_ == Move::gap_up ? 'I' : 'D');
    }
  }
}

void OnePair::step(char kind, std::size_t count) {
  if (count == 0) return;
  if (steps_.empty() || steps_.back().kind != kind) steps_.push_back({kind, 0});
  const auto columns = static_cast<std::uint32_t>(count);
  steps_.back().count += columns;
  extent_.columns += columns;
  extent_.identities += kind == '=' ? columns : 0;
  row_ -= kind == 'D' ? 0 : count;
  column_ -= kind == 'I' ? 0 : count;
}

void OnePair::append_cigar(std::string& text) const {
  for (std::size_t at = steps_.size(); at-- > 0;) {
    const fmt::format_int digits(steps_[at].count);
    text.append(digits.data(), digits.size()).push_back(steps_[at].kind);
  }
}
}  // namespace whorl::pairwise
