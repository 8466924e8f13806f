#include "whorl/core/gpu_chunks.hpp"

#include <algorithm>

namespace whorl {
namespace {
using Kind = GpuChunks::Array::Kind;
constexpr std::size_t room_for_primitives = std::size_t{64} << 10;
constexpr std::size_t most_chunk_bytes = std::size_t{1} << 30;
}  // namespace

std::size_t GpuChunks::least_bytes(std::size_t row_bytes, std::size_t scratch_row_bytes) {
  return room_for_primitives + granule * (2 * row_bytes + scratch_row_bytes);
}

GpuChunks::GpuChunks(Gpu& gpu, std::size_t rows, std::vector<Array> arrays,
                     std::size_t scratch_row_bytes, const Memory& memory)
    : gpu_(gpu), rows_(rows), arrays_(std::move(arrays)) {
  if (rows == 0) return;
  for (const Array& array : arrays_) row_bytes_ += array.row_bytes;
  gpu.require_room(least_bytes(row_bytes_, scratch_row_bytes), "even a few rows");
  const std::size_t room = gpu.free_bytes() - room_for_primitives;
  // Chunks of an eighth leave most of the room to those that stay.
  const std::size_t most_granules = std::max<std::size_t>(
      std::min(most_chunk_bytes, room / 8) / (granule * (row_bytes_ + scratch_row_bytes)), 1);
  chunk_rows_ = round_up(divide_up(rows, divide_up(rows, most_granules * granule)), granule);
  const std::size_t slots =
      std::min(size(), (room - chunk_rows_ * scratch_row_bytes) / (chunk_rows_ * row_bytes_));
  resident_ = slots == size() ? slots : slots - 2;
  while (slots_.size() < slots) slots_.push_back(make_slot());

  const std::size_t parked_rows = rows - std::min(rows, resident_ * chunk_rows_);
  for (const Array& array : arrays_) {
    parked_.emplace_back(array.kind == Kind::kept ? parked_rows * array.row_bytes : 0, memory);
  }
}

GpuChunks::Slot GpuChunks::make_slot() const {
  Slot slot{.bytes = {gpu_, chunk_rows_ * row_bytes_}};
  std::byte* next = slot.bytes.data();
  for (const Array& array : arrays_) {
    slot.arrays.push_back(array.row_bytes > 0 ? next : nullptr);
    if (array.kind == Kind::kept) gpu_.clear(next, chunk_rows_ * array.row_bytes);
    next += chunk_rows_ * array.row_bytes;
  }
  return slot;
}

GpuChunks::Slot& GpuChunks::slot_for(std::size_t chunk) {
  return slots_[chunk < resident_ ? chunk : resident_ + (chunk - resident_) % 2];
}

Range GpuChunks::rows_of(std::size_t chunk) const {
  return {chunk * chunk_rows_, std::min(rows_, (chunk + 1) * chunk_rows_)};
}

std::span<std::byte> GpuChunks::parked(std::size_t array, std::size_t chunk) {
  if (chunk < resident_ || arrays_[array].kind != Kind::kept) return {};
  const std::size_t row_bytes = arrays_[array].row_bytes;
  return std::span(parked_[array])
      .subspan((chunk - resident_) * chunk_rows_ * row_bytes, rows_of(chunk).size() * row_bytes);
}

void GpuChunks::load(std::size_t chunk) {
  if (chunk == size()) return;
  Slot& slot = slot_for(chunk);
  if (slot.chunk == chunk) return;
  slot.chunk = SIZE_MAX;
  const Range rows = rows_of(chunk);
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    const auto [kind, row_bytes, source] = arrays_[number];
    gpu_.upload(kind == Kind::input
                    ? std::span(static_cast<const std::byte*>(source) + rows.begin * row_bytes,
                                rows.size() * row_bytes)
                    : parked(number, chunk),
                slot.arrays[number]);
  }
  slot.chunk = chunk;
  slot.is_fresh = true;
}

void GpuChunks::park(std::size_t chunk) {
  for (std::size_t number = 0; number < arrays_.size(); ++number) {
    gpu_.download(slot_for(chunk).arrays[number], parked(number, chunk));
  }
}

void GpuChunks::for_each(const std::function<void(const Chunk&)>& work,
                         const std::function<bool(const Chunk&)>& collect) {
  load(0);
  for (std::size_t index = 0; index < size(); ++index) {
    Slot& slot = slot_for(index);
    const Chunk chunk{index, rows_of(index), slot.is_fresh, slot.arrays};
    gpu_.overlap([&] { work(chunk); }, [&] { load(index + 1); });
    slot.is_fresh = false;
    const bool goes_on = collect(chunk);
    park(index);
    if (!goes_on) return;
  }
}
}  // namespace whorl
