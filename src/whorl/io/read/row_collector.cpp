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

RowCollector::RowCollector(std::size_t features, std::size_t expected_rows, Memory memory)
    : features_(features), expected_rows_(expected_rows), memory_(std::move(memory)) {}

void RowCollector::add(RowBatch& batch, const TakeTurn& take_turn) {
  const bool needs_doubles = !fits_float32(batch, features_);
  std::shared_lock copying(buffer_mutex_, std::defer_lock);
  std::size_t first_row = 0;
  take_turn([&] {
    make_room(rows_ + batch.rows, needs_doubles);
    first_row = std::exchange(rows_, rows_ + batch.rows);
    dropped_rows_ += batch.dropped_rows;
    const bool has_tags = batch.ids.size() > batch.rows;
    for (std::size_t at = 0; at < batch.ids.size(); ++at)
      (has_tags && at % 2 == 0 ? tags_ : ids_).push_back(batch.ids[at], memory_);
    if (batch.width > features_) weights_.grow_to(rows_, memory_);
    for (std::size_t row = 0; batch.width > features_ && row < batch.rows; ++row) {
      weights_[first_row + row] = batch.values[row * batch.width + features_];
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
  memory_.relax();
}

void RowCollector::make_room(std::size_t rows, bool needs_doubles) {
  const bool must_widen = needs_doubles && std::holds_alternative<Buffer<float>>(buffer_);
  if (rows <= capacity_rows_ && !must_widen) return;
  const std::scoped_lock lock(buffer_mutex_);
  if (must_widen) widen();
  std::visit(
      [&](auto& buffer) {
        capacity_rows_ = capacity_for(rows, sizeof buffer[0]);
        buffer.resize(capacity_rows_ * features_, memory_);
      },
      buffer_);
}

std::size_t RowCollector::capacity_for(std::size_t rows, std::size_t value_bytes) const {
  const std::size_t affordable = memory_.free_bytes() / 2 / (features_ * value_bytes);
  const std::size_t grown = std::max(rows + rows / 8, std::min(expected_rows_, affordable));
  return rows <= expected_rows_ ? std::min(grown, expected_rows_) : grown;
}

void RowCollector::widen() {
  constexpr std::size_t step = std::size_t{1} << 18;
  auto& floats = std::get<Buffer<float>>(buffer_);
  floats.resize(rows_ * features_, memory_);
  Buffer<double> doubles(floats.size(), memory_);
  for (std::size_t first = 0; first < floats.size(); first += step) {
    const std::span part(&floats[first], std::min(step, floats.size() - first));
    std::ranges::copy(part, &doubles[first]);
    release_pages(std::as_writable_bytes(part));
    memory_.relax();
  }
  buffer_ = std::move(doubles);
}

void RowCollector::move_into(NumericTable& table) {
  std::visit(
      [&](auto& buffer) {
        buffer.resize(rows_ * features_, memory_);
        table.values = Matrix(std::move(buffer), rows_, features_);
      },
      buffer_);
  if (!weights_.empty()) weights_.resize(rows_, memory_);
  table.ids = std::move(ids_);
  table.tags = std::move(tags_);
  table.weights = std::move(weights_);
}
}  // namespace whorl::io
