#include "whorl/sequence/align/bands.hpp"

#include <bit>

namespace whorl::align {
namespace {
int pair_score(std::uint8_t base, std::uint8_t letter) {
  if (letter == 0) return INT16_MIN;
  if (base == sequence::any_base || !std::has_single_bit(letter)) return -cost::unknown;
  return base == letter ? 1 : -cost::mismatch;
}
}  // namespace

void Bands::add(std::size_t read, Place& place) {
  // Few widths fill the lanes, and a place's own decides, so that its result is its own too.
  const auto needed = static_cast<std::size_t>(place.highest - place.lowest) + 2;
  jobs_.push_back({std::max<std::size_t>(std::bit_ceil(needed), 16), read, &place});
}

void Bands::run(const Reads& batch, std::vector<Operation>& operations) {
  lanes_ = band_lanes();
  std::ranges::sort(jobs_, {}, [&](const Job& job) {
    return std::pair(job.width, batch.letters(job.read).size());
  });
  for (std::span<const Job> rest = jobs_; !rest.empty();) {
    std::size_t count = 1;
    while (count < std::min(lanes_, rest.size()) && rest[count].width == rest[0].width) ++count;
    const Work work = load(batch, rest.first(count));
    fill_bands(work);
    for (std::size_t lane = 0; lane < count; ++lane) trace(work, lane, rest[lane], operations);
    rest = rest.subspan(count);
  }
  jobs_.clear();
}

Bands::Work Bands::load(const Reads& batch, std::span<const Job> jobs) {
  const std::size_t rows = batch.letters(jobs.back().read).size();
  const std::size_t width = jobs.back().width;
  const std::size_t columns = rows + width;
  const std::size_t cells = (rows + 1) * width;
  across_.grow_to((rows + columns) * lanes_, {});
  numbers_.grow_to((3 + cells + width + 1 + 2 * columns) * lanes_, {});
  std::fill_n(across_.data(), (rows + columns) * lanes_, 0);
  const auto scatter = [lanes = lanes_](std::span<const std::uint8_t> letters, std::uint8_t* to) {
    for (std::size_t at = 0; at < letters.size(); ++at) to[at * lanes] = letters[at];
  };
  for (std::size_t lane = 0; lane < jobs.size(); ++lane) {
    const Place& place = *jobs[lane].place;
    const std::span bases = batch.letters(jobs[lane].read, place.is_reverse, letters_);
    scatter(bases, &across_[lane]);
    const auto length = static_cast<std::int16_t>(bases.size());
    numbers_[lane] = length;

    const Stretch stretch(reference_, (place.start + place.stop) / 2, length);
    const std::int64_t first = jobs[lane].first_diagonal();
    const std::int64_t begin = std::max(first, stretch.begin);
    const std::int64_t end = std::min(first + length + static_cast<int>(width), stretch.end);
    letters_.resize(std::max<std::int64_t>(end - begin, 0));
    reference_.unpack(begin, letters_);
    scatter(letters_, &across_[(rows + begin - first) * lanes_ + lane]);
  }
  return {rows,
          width,
          across_.data(),
          &across_[rows * lanes_],
          numbers_.data(),
          &numbers_[3 * lanes_],
          &numbers_[(3 + cells) * lanes_],
          &numbers_[lanes_],
          &numbers_[2 * lanes_]};
}

// Going back, a pair of bases comes before a gap of the same score, so gaps end up leftmost.
void Bands::trace(const Work& work, std::size_t lane, const Job& job,
                  std::vector<Operation>& operations) const {
  Place& place = *job.place;
  place.wants_gaps = false;
  if (work.best_scores[lane] == 0) return;
  const auto width = static_cast<int>(work.width);
  const auto cell = [&](int row, int diagonal) -> int {
    return work.cells[((row + 1) * width + diagonal) * lanes_ + lane];
  };
  int row = work.best_rows[lane];
  const int top = work.best_scores[lane] - (row + 1 == work.lengths[lane] ? cost::clip : 0);
  const auto own = static_cast<int>(place.diagonal - job.first_diagonal());
  int diagonal = own;
  for (int turn = 1; diagonal < 0 || diagonal >= width || cell(row, diagonal) != top; ++turn)
    diagonal += turn % 2 == 0 ? turn : -turn;
  place.score = work.best_scores[lane] - 2 * cost::clip;
  place.piece.end = row + 1;
  place.stop = job.first_diagonal() + diagonal + row + 1;
  place.first_operation = static_cast<std::uint32_t>(operations.size());

  unsigned pairs = 0;
  for (int score = top; row >= 0 && score > 0; score = cell(row, diagonal)) {
    if (score ==
        cell(row - 1, diagonal) + pair_score(work.read[row * lanes_ + lane],
                                             work.reference[(row + diagonal) * lanes_ + lane])) {
      ++pairs;
      --row;
      continue;
    }
    if (pairs > 0) operations.push_back({Operation::pairs, std::exchange(pairs, 0)});
    for (int gap = 1;; ++gap) {
      const int before = score + cost::gap_open + gap;
      if (gap <= diagonal && cell(row, diagonal - gap) == before) {
        operations.push_back({Operation::deletion, static_cast<unsigned>(gap)});
        diagonal -= gap;
        break;
      }
      if (gap <= row && diagonal + gap < width && cell(row - gap, diagonal + gap) == before) {
        operations.push_back({Operation::insertion, static_cast<unsigned>(gap)});
        row -= gap;
        diagonal += gap;
        break;
      }
    }
  }
  operations.push_back({Operation::pairs, pairs});
  std::reverse(operations.begin() + place.first_operation, operations.end());
  place.operations = static_cast<std::uint16_t>(operations.size() - place.first_operation);
  place.piece.begin = row + 1;
  place.start = job.first_diagonal() + diagonal + row + 1;
}
}  // namespace whorl::align
