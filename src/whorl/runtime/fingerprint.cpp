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

/// `hash_rows` gives a hash for each of a run of rows.
std::string checksum(Context& context, std::size_t rows, std::size_t grain,
                     const std::function<void(Range, std::span<std::uint64_t>)>& hash_rows) {
  const auto start = std::chrono::steady_clock::now();
  const std::size_t first = context.cluster().place(rows).first;
  std::atomic<std::uint64_t> total = 0;
  context.for_ranges_or_stop(rows, grain, [&](Range range) {
    std::vector<std::uint64_t> hashes(range.size());
    hash_rows(range, hashes);
    std::uint64_t sum = 0;
    for (std::size_t row = range.begin; row < range.end; ++row) {
      const std::array<std::uint64_t, 2> placed{first + row, hashes[row - range.begin]};
      sum += hash_of(std::as_bytes(std::span(placed)));
    }
    total += sum;
  });
  // MPI's own sum may saturate instead of wrapping.
  const auto sums = context.cluster().allgather(total.load());
  context.checkpoint().charge(start);
  return fmt::format("checksum {:016x}", std::reduce(sums.begin(), sums.end()));
}
}  // namespace

std::string fingerprint(Context& context, RealMatrixView rows) {
  const std::string sum =
      checksum(context, rows.rows(), rows.rows_per_task(), [&](Range range, auto hashes) {
        std::vector<float> narrowed(rows.columns());
        rows.visit([&](auto view) {
          for (std::size_t row = range.begin; row < range.end; ++row)
            hashes[row - range.begin] = hash_of_row(view.row(row), narrowed);
        });
      });
  return fmt::format("{} x {} with {}", context.cluster().place(rows.rows()).total, rows.columns(),
                     sum);
}

std::string fingerprint(Context& context, std::size_t rows,
                        const std::function<std::span<const std::byte>(std::size_t)>& bytes_of) {
  const std::string sum = checksum(context, rows, 1024, [&](Range range, auto hashes) {
    for (std::size_t row = range.begin; row < range.end; ++row)
      hashes[row - range.begin] = hash_of(bytes_of(row));
  });
  return fmt::format("{} rows with {}", context.cluster().place(rows).total, sum);
}
}  // namespace whorl
