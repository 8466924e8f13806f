#include "whorl/sequence/pairwise/strip.hpp"

namespace whorl::pairwise {
Strip::Strip(const Scoring& scoring) : scoring_(scoring), lanes_(strip_lanes()) {}

void Strip::make_profile(Letters rows, Letters columns) {
  if (!std::ranges::equal(rows, rows_)) {
    rows_.assign(rows.begin(), rows.end());
    depth_ = divide_up(rows.size(), lanes_);
    profiled_ = 0;
    places_.clear();
    for (std::size_t lane = 0; lane < lanes_; ++lane) {
      for (std::size_t row = 0; row < depth_; ++row)
        places_.push_back(static_cast<std::uint32_t>(row * lanes_ + lane));
    }
    profile_.grow_to(sequence::residue_names.size() * places_.size(), {});
  }
  for (const std::uint8_t letter : columns) {
    if ((profiled_ >> letter & 1) != 0) continue;
    profiled_ |= 1U << letter;
    int* const scores = &profile_[letter * places_.size()];
    for (std::size_t row = 0; row < places_.size(); ++row)
      scores[places_[row]] = row < rows.size()
                                 ? scoring_.scores[letter][rows[row]] + 2 * scoring_.gap_extend
                                 : impossible;
  }
}

Peak Strip::fill(Letters query, Letters target, Range rows, Range columns, Border top, Border left,
                 bool keeps_cells) {
  target = target.subspan(columns.begin, columns.size());
  make_profile(query.subspan(rows.begin, rows.size()), target);
  const std::size_t height = places_.size() + lanes_;
  pitch_ = keeps_cells ? height : 0;
  cells_.grow_to(columns.size() * pitch_ + height, {});
  gaps_across_.grow_to(height, {});
  std::fill_n(cells_.data(), height, impossible);
  std::fill_n(gaps_across_.data(), height, impossible);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    cells_[places_[row]] = left.cells[row];
    gaps_across_[places_[row]] = left.gaps[row];
  }
  const Peak peak =
      fill_columns({&scoring_, target, rows.size(), depth_, profile_.data(), cells_.data(), pitch_,
                    gaps_across_.data(), top,
                    static_cast<int>(rows.begin + columns.begin) * scoring_.gap_extend});
  top.cells[-1] = left.cells[rows.size() - 1];
  for (std::size_t row = 0; row < rows.size(); ++row) {
    left.cells[row] = cell(row, columns.size());
    left.gaps[row] = std::max(gaps_across_[places_[row]], left.cells[row] - scoring_.gap_open);
  }
  return {peak.score, rows.end, columns.begin + peak.column};
}
}  // namespace whorl::pairwise
