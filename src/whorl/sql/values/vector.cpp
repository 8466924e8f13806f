#include "whorl/sql/values/vector.hpp"

#include <algorithm>
#include <utility>

#include "whorl/core/buffer.hpp"
#include "whorl/core/error.hpp"

namespace whorl::sql {
namespace {
template <class T>
std::shared_ptr<T> allocate(std::size_t bytes) {
  const auto owner = std::make_shared_for_overwrite<Wide[]>(bytes / sizeof(Wide) + 1);
  return {owner, reinterpret_cast<T*>(owner.get())};
}

/// Calls move(width), with a width that the compiler knows if it is a common one.
template <class Move>
void with_width(std::size_t width, const Move& move) {
  if (width == 1) return move(std::integral_constant<std::size_t, 1>{});
  if (width == 8) return move(std::integral_constant<std::size_t, 8>{});
  if (width == 16) return move(std::integral_constant<std::size_t, 16>{});
  if (width == 32) return move(std::integral_constant<std::size_t, 32>{});
  move(width);
}
}  // namespace

std::string_view Heap::copied(std::string_view text) {
  if (text.size() > Text::most_bytes) throw InputError("a text is longer than 1 GiB");
  if (room_.size() < text.size()) {
    const std::size_t size = std::max(text.size(), std::clamp<std::size_t>(bytes_, 2048, 1 << 18));
    const auto block = allocate<char>(size);
    owners_.push_back(block);
    room_ = {block.get(), size};
    bytes_ += size;
  }
  char* const start = room_.data();
  std::memcpy(start, text.data(), text.size());
  room_ = room_.subspan(text.size());
  return {start, text.size()};
}

void gather_cells(const void* from, std::span<const std::uint32_t> rows, std::size_t width,
                  void* to) {
  with_width(width, [=](auto bytes) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      std::memcpy(static_cast<char*>(to) + at * bytes,
                  static_cast<const char*>(from) + rows[at] * bytes, bytes);
    }
  });
}

void scatter_cells(const void* from, std::span<const std::uint32_t> rows, std::size_t width,
                   void* to) {
  with_width(width, [=](auto bytes) {
    for (std::size_t at = 0; at < rows.size(); ++at) {
      std::memcpy(static_cast<char*>(to) + rows[at] * bytes,
                  static_cast<const char*>(from) + at * bytes, bytes);
    }
  });
}

Vector::Vector(Type of_type, std::size_t count)
    : type(of_type), size(count), values(allocate<char>(count * type.width())) {}

Vector large_vector(Type type, std::size_t count, bool has_nulls, const Memory& memory) {
  const std::size_t bytes = count * type.width();
  const auto room = std::make_shared<Buffer<Flag>>(bytes + (has_nulls ? count : 0) + 1, memory);
  Vector vector;
  vector.type = type;
  vector.size = count;
  vector.values = {room, room->data()};
  if (has_nulls) vector.nulls = {room, room->data() + bytes};
  return vector;
}

Vector Vector::all_null(Type type, std::size_t count) {
  Vector vector(type, count);
  std::memset(vector.values.get(), 0, count * type.width());
  std::memset(vector.own_nulls(), 1, count);
  return vector;
}

Vector Vector::of_text(Type type, std::string_view text) {
  Vector vector(type, 1);
  *vector.cells<Text>() = vector.own_heap().add(text);
  return vector;
}

Flag* Vector::own_nulls() {
  auto flags = allocate<Flag>(size);
  nulls ? std::memcpy(flags.get(), nulls.get(), size) : std::memset(flags.get(), 0, size);
  nulls = std::move(flags);
  return nulls.get();
}

Heap& Vector::own_heap() {
  const auto own = std::make_shared<Heap>();
  heap = own;
  return *own;
}

Vector Vector::slice(std::size_t first, std::size_t count) const {
  Vector part = *this;
  part.size = count;
  if (count != size) part.coding.reset();
  if (first == 0) return part;
  part.values = {values, cells<char>() + first * type.width()};
  if (nulls) part.nulls = {nulls, nulls.get() + first};
  return part;
}

Vector Vector::take(std::span<const std::uint32_t> rows) const {
  Vector taken(type, rows.size());
  gather_cells(values.get(), rows, type.width(), taken.values.get());
  if (nulls) gather_cells(nulls.get(), rows, 1, taken.own_nulls());
  taken.heap = heap;
  return taken;
}

Batch Batch::slice(std::size_t first, std::size_t count) const {
  Batch part{count};
  for (const Vector& column : columns) part.columns.push_back(column.slice(first, count));
  return part;
}

Batch Batch::take(std::span<const std::uint32_t> picked) const {
  Batch taken{picked.size()};
  for (const Vector& column : columns) taken.columns.push_back(column.take(picked));
  return taken;
}

Batch Batch::arranged(std::span<const std::size_t> slots) const {
  Batch picked{rows};
  picked.columns.reserve(slots.size());
  for (const std::size_t slot : slots) picked.columns.push_back(columns[slot]);
  return picked;
}

void Builder::append(const Batch& batch) { append(batch, nullptr, batch.rows); }

void Builder::append(const Batch& batch, std::span<const std::uint32_t> picked) {
  append(batch, picked.data(), picked.size());
}

void Builder::append(const Batch& batch, const std::uint32_t* picked, std::size_t count) {
  if (!heap_) {
    heap_ = std::make_shared<Heap>();
    for (const Vector& column : batch.columns)
      batch_.columns.emplace_back(column.type, 0).heap = heap_;
  }
  const std::size_t first = std::exchange(batch_.rows, batch_.rows + count);
  const bool grows = batch_.rows > capacity_;
  if (grows) capacity_ = std::max(batch_.rows, 2 * capacity_);
  const auto copy = [&](const void* from, std::size_t width, void* to) {
    char* const target = static_cast<char*>(to) + first * width;
    if (picked != nullptr) return gather_cells(from, {picked, count}, width, target);
    std::memcpy(target, from, count * width);
  };
  for (std::size_t at = 0; at < batch.columns.size(); ++at) {
    const Vector& from = batch.columns[at];
    Vector& to = batch_.columns[at];
    const std::size_t width = to.type.width();
    if (grows) {
      auto values = allocate<char>(capacity_ * width);
      std::memcpy(values.get(), to.values.get(), first * width);
      to.values = std::move(values);
    }
    if (to.nulls ? grows : from.nulls != nullptr) {
      auto flags = allocate<Flag>(capacity_);
      std::memset(flags.get(), 0, capacity_);
      if (to.nulls) std::memcpy(flags.get(), to.nulls.get(), first);
      to.nulls = std::move(flags);
    }
    to.size = batch_.rows;
    copy(from.values.get(), width, to.values.get());
    if (from.nulls) copy(from.nulls.get(), 1, to.nulls.get());
    if (!to.type.is_text()) continue;
    for (Text& text : std::span(to.cells<Text>() + first, count)) {
      if (text.is_long()) text = heap_->add(text.view());
    }
  }
}

void Slabs::add(const Batch& batch) {
  std::vector<const Vector*> texts;
  for (const Vector& column : batch.columns) {
    if (column.type.is_text()) texts.push_back(&column);
  }
  for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
    const std::size_t last = std::min(batch.rows, first + rows_ - waiting_.rows());
    for (end = texts.empty() ? last : first; end < last && text_bytes_ < most_bytes_; ++end) {
      for (const Vector* column : texts)
        text_bytes_ += column->is_null(end) ? 0 : column->cells<Text>()[end].view().size();
    }
    waiting_.append(batch.slice(first, end - first));
    if (waiting_.rows() == rows_ || text_bytes_ >= most_bytes_) flush();
  }
}

void Slabs::flush() {
  text_bytes_ = 0;
  if (waiting_.rows() > 0) take_(std::exchange(waiting_, {}).batch());
}
}  // namespace whorl::sql
