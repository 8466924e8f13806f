#include "whorl/runtime/fingerprint.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cmath>
#include <numeric>

#include "whorl/core/hash.hpp"

namespace whorl {
namespace {
std::uint64_t hash_of_row(std::span<const float> row, std::span<float> /*narrowed*/) {
  return hash_of(std::as_bytes(row));
}

// A row that float32 holds exactly counts as float32.
std::uint64_t hash_of_row(std::span<const double> row, std::span<float> narrowed) {
  for (std::size_t column = 0; column < row.size(); ++column) {
    const bool fits = std::abs(row[column]) <= std::numeric_limits<float>::max();
    narrowed[column] = fits ? static_cast<float>(row[column]) : 0;
    if (narrowed[column] != row[column]) return hash_of(std::as_bytes(row));
  }
  return hash_of(std::as_bytes(narrowed));
}
}  // namespace

std::string fingerprint(Context& context, RealMatrixView rows) {
  const auto start = std::chrono::steady_clock::now();
  const auto placement = context.cluster().place(rows.rows());
  std::atomic<std::uint64_t> total = 0;
  context.for_ranges_or_stop(rows.rows(), rows.rows_per_task(), [&](Range range) {
    std::vector<float> narrowed(rows.columns());
    std::uint64_t sum = 0;
    rows.visit([&](auto view) {
      for (std::size_t row = range.begin; row < range.end; ++row) {
        const std::array<std::uint64_t, 2> placed{placement.first + row,
                                                  hash_of_row(view.row(row), narrowed)};
        sum += hash_of(std::as_bytes(std::span(placed)));
      }
    });
    total += sum;
  });
  // MPI's own sum may saturate instead of wrapping.
  const auto sums = context.cluster().allgather(total.load());
  context.checkpoint().charge(start);
  return fmt::format("{} x {} with checksum {:016x}", placement.total, rows.columns(),
                     std::reduce(sums.begin(), sums.end()));
}
}  // namespace whorl
