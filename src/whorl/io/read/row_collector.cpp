#include "whorl/io/read/row_collector.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <iterator>
#include <mutex>

namespace whorl::io {
namespace {
// Calls visit(values, offset) for runs of the batch's features, which leave out the weights.
template <class Visit>
void for_each_run(const RowBatch& batch, std::size_t features, const Visit& visit) {
  const std::span values(batch.values);
  if (batch.width == features) return visit(values, 0);
  for (std::size_t row = 0; row < batch.rows; ++row) {
    visit(values.subspan(row * batch.width, features), row * features);
  }
}

bool fits_float32(const RowBatch& batch, std::size_t features) {
  std::uint64_t changed_bits = 0;
  for_each_run(batch, features, [&](std::span<const double> values, std::size_t) {
    std::uint64_t changed = 0;
    for (const double value : values) {
      const double narrowed = static_cast<float>(value);
      changed |= std::bit_cast<std::uint64_t>(narrowed) ^ std::bit_cast<std::uint64_t>(value);
    }
    changed_bits |= changed;
  });
  return changed_bits == 0;
}

// Gives the system back the whole pages among `bytes`, whose contents are lost.
void release_pages(std::span<std::byte> bytes) {
  const auto page = static_cast<std::size_t>(getpagesize());
  void* start = bytes.data();
  std::size_t size = bytes.size();
  if (std::align(page, page, start, size) != nullptr) {
    madvise(start, size / page * page, MADV_DONTNEED);
  }
}
}  // namespace

RowCollector::RowCollector(std::size_t features, std::size_t expected_rows,
                           std::size_t memory_bytes)
    : features_(features), expected_rows_(expected_rows), memory_bytes_(memory_bytes) {}

void RowCollector::add(RowBatch& batch, const TakeTurn& take_turn) {
  const bool needs_doubles = !fits_float32(batch, features_);
  std::shared_lock copying(buffer_mutex_, std::defer_lock);
  std::size_t first_row = 0;
  take_turn([&] {
    make_room(rows_ + batch.rows, needs_doubles);
    first_row = std::exchange(rows_, rows_ + batch.rows);
    dropped_rows_ += batch.dropped_rows;
    std::ranges::move(batch.ids, std::back_inserter(ids_));
    for (std::size_t row = 0; batch.width > features_ && row < batch.rows; ++row) {
      weights_.push_back(batch.values[row * batch.width + features_]);
    }
    copying.lock();
  });
  if (!copying) return;  // An earlier batch failed.
  std::visit(
      [&](auto& buffer) {
        for_each_run(batch, features_, [&](std::span<const double> values, std::size_t offset) {
          std::ranges::copy(values, buffer.data() + first_row * features_ + offset);
        });
      },
      buffer_);
}

void RowCollector::make_room(std::size_t rows, bool needs_doubles) {
  const bool has_doubles = std::holds_alternative<Buffer<double>>(buffer_);
  if (rows <= capacity_rows_ && (has_doubles || !needs_doubles)) return;
  const std::scoped_lock lock(buffer_mutex_);
  if (has_doubles || needs_doubles) {
    move_to_buffer_of<double>(rows);
  } else {
    move_to_buffer_of<float>(rows);
  }
}

template <class Real>
void RowCollector::move_to_buffer_of(std::size_t rows) {
  const std::size_t hoped = rows <= expected_rows_ ? expected_rows_ : 4 * rows;
  const std::size_t affordable = memory_bytes_ / (features_ * sizeof(Real));
  const std::size_t capacity = std::min(hoped, std::max(affordable, rows + rows / 4));
  Buffer<Real> larger(capacity * features_);
  std::visit(
      [&](auto& old) {
        constexpr std::size_t step = std::size_t{1} << 20;
        const std::size_t count = rows_ * features_;
        for (std::size_t first = 0; first < count; first += step) {
          const std::span part(old.data() + first, std::min(step, count - first));
          std::ranges::copy(part, larger.data() + first);
          release_pages(std::as_writable_bytes(part));
        }
      },
      buffer_);
  buffer_ = std::move(larger);
  capacity_rows_ = capacity;
}

void RowCollector::move_into(NumericTable& table) {
  std::visit([&](auto& buffer) { table.values = Matrix(std::move(buffer), rows_, features_); },
             buffer_);
  table.ids = std::move(ids_);
  table.weights = std::move(weights_);
}
}  // namespace whorl::io
