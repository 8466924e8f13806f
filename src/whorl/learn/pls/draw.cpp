#include "whorl/learn/pls/draw.hpp"

#include <algorithm>
#include <vector>

#include "whorl/learn/pls/moments.hpp"

namespace whorl::pls {
namespace {
std::size_t below(std::uint64_t limit, std::uint64_t stream, std::uint64_t index) {
  return static_cast<std::size_t>(
      static_cast<unsigned __int128>(Draw::mix(stream, index)) * limit >> 64);
}

/// Folds of equal size, by Fisher and Yates's shuffle.
std::vector<std::size_t> deal_folds(const Draw& draw) {
  std::vector<std::size_t> folds(draw.rows);
  for (std::size_t row = 0; row < folds.size(); ++row) {
    folds[row] = row % draw.count;
    std::swap(folds[row], folds[below(row + 1, draw.stream(0), row)]);
  }
  return folds;
}
}  // namespace

void Draw::fill_exactly(std::size_t tile, std::span<std::uint8_t> weights) const {
  std::ranges::fill(weights, kind == Kind::whole ? 1 : 0);
  const auto folds = kind == Kind::folds ? deal_folds(*this) : std::vector<std::size_t>();
  for (std::size_t lane = 0; kind != Kind::whole && lane < tile_samples; ++lane) {
    const std::size_t sample = tile * tile_samples + lane;
    const std::uint64_t own_stream = kind == Kind::bootstrap ? mix(key, sample) : stream(sample);
    const Lane<std::uint8_t> own{&weights[lane], tile_samples};
    std::size_t still_wanted = count;
    for (std::size_t row = 0; row < rows; ++row) {
      if (kind == Kind::bootstrap) {
        ++own[below(rows, own_stream, row)];
        continue;
      }
      const bool is_in_second = kind == Kind::folds
                                    ? folds[row] == sample / 2
                                    : below(rows - row, own_stream, row) >= still_wanted;
      still_wanted -= is_in_second ? 0 : 1;
      own[row] = is_in_second == (sample % 2 == 1) ? 1 : 0;
    }
  }
}
}  // namespace whorl::pls
