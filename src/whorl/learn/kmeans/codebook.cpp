#include "whorl/learn/kmeans/codebook.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

#include "whorl/learn/kmeans/neighbourhoods.hpp"

namespace whorl::kmeans {
void Codebook::reset(const Threads& threads, MatrixView<const double> new_centers,
                     const Frame& frame, bool by_neighbourhood) {
  const std::size_t count = new_centers.rows();
  const std::size_t slots = round_up(count, panel_width);
  if (center_in_slot.size() != count) {
    column_pairs = divide_up(new_centers.columns(), 2);
    codes = Codes(slots, new_centers.columns(), Codes::widest_load);
    interleaved = Buffer<std::int16_t>(slots * column_pairs * 2);
    std::ranges::fill(codes.squared_norms, std::numeric_limits<float>::infinity());
  }
  center_in_slot.resize(count);
  std::iota(center_in_slot.begin(), center_in_slot.end(), 0);
  if (by_neighbourhood) {
    sort_into_neighbourhoods(threads, new_centers, frame, panel_width, center_in_slot);
  }
  slot_of_center.resize(count);
  for (std::size_t slot = 0; slot < count; ++slot) {
    slot_of_center[center_in_slot[slot]] = static_cast<std::int32_t>(slot);
  }
  update(threads, new_centers, frame, {});
}

void Codebook::update(const Threads& threads, MatrixView<const double> new_centers,
                      const Frame& frame, std::span<const double> drifts) {
  centers = new_centers;
  const Points by_slot{.matrix = centers, .subset = center_in_slot, .is_subset = true};
  threads.for_ranges(centers.rows(), panel_width, [&](Range slots, std::size_t) {
    std::int16_t* panel_start = &interleaved[slots.begin * column_pairs * 2];
    for (std::size_t slot = slots.begin; slot < slots.end; ++slot) {
      if (!drifts.empty() && drifts[center_in_slot[slot]] == 0) continue;
      encode(by_slot, {slot, slot + 1}, frame, codes, slot);
      const std::int16_t* source = codes.row(slot);
      std::int16_t* target = panel_start + (slot - slots.begin) * 2;
      for (std::size_t pair = 0, pairs = column_pairs; pair < pairs; ++pair) {
        std::memcpy(target + pair * panel_width * 2, source + pair * 2, 2 * sizeof(std::int16_t));
      }
    }
  });

  largest_norm = 0;
  relative_error = 0;
  for (std::size_t slot = 0; slot < centers.rows(); ++slot) {
    const float norm = std::sqrt(codes.squared_norms[slot]);
    largest_norm = std::max(largest_norm, norm);
    if (norm > 0) relative_error = std::max(relative_error, codes.errors[slot] / norm);
  }
}
}  // namespace whorl::kmeans
