#include "whorl/sql/device/columns.hpp"

#include <algorithm>

namespace whorl::sql::device {
namespace {
struct GpuText {
  Text text;
  const char* letters = nullptr;
};

std::size_t width_there(Type type) { return type.is_text() ? sizeof(GpuText) : type.width(); }
}  // namespace

Held held_as(Type type) {
  if (type.is_word()) return Held::word;
  if (type.is_float()) return Held::real;
  if (type.is_text()) return Held::text;
  if (type.is_extended())
    return type.kind == Kind::double_double ? Held::two_terms : Held::four_terms;
  return type.kind == Kind::boolean   ? Held::flag
         : type.kind == Kind::decimal ? Held::wide
                                      : Held::interval;
}

std::size_t cell_bytes(Type type) { return width_there(type) + 1; }

std::size_t row_bytes(const Columns& columns) {
  std::size_t bytes = 0;
  for (const Column& one : columns) bytes += cell_bytes(one.type);
  return bytes;
}

std::size_t letter_bytes(const Batch& batch, std::size_t row) {
  std::size_t bytes = 0;
  for (const Vector& column : batch.columns) {
    if (column.type.is_text() && !column.is_null(row) && column.cells<Text>()[row].is_long())
      bytes += column.cells<Text>()[row].view().size();
  }
  return bytes;
}

std::size_t letter_bytes(const Batch& batch) {
  const bool has_text = std::ranges::any_of(batch.columns, &Type::is_text, &Vector::type);
  std::size_t bytes = 0;
  for (std::size_t row = 0; has_text && row < batch.rows; ++row) bytes += letter_bytes(batch, row);
  return bytes;
}

GpuVector::GpuVector(Gpu& gpu, Type of_type, std::size_t count, bool has_nulls)
    : type(of_type),
      size(count),
      values(std::make_shared<GpuBuffer<std::byte>>(gpu, count * width_there(type))),
      nulls(std::make_shared<GpuBuffer<Flag>>(gpu, has_nulls ? count : 0)) {}

GpuVector::GpuVector(Gpu& gpu, const Vector& from)
    : GpuVector(gpu, from.type, from.size, from.nulls != nullptr) {
  gpu.upload(std::as_bytes(std::span(from.nulls.get(), nulls->size())), nulls->data());
  if (!type.is_text()) {
    gpu.upload({from.cells<std::byte>(), values->size()}, values->data());
    return;
  }
  letters = std::make_shared<GpuBuffer<char>>(gpu, letter_bytes({size, {from}}));
  std::string all;
  std::vector<GpuText> texts(size);
  for (std::size_t row = 0; row < size; ++row) {
    const Text text = from.is_null(row) ? Text() : from.cells<Text>()[row];
    texts[row] = {text, text.is_long() ? letters->data() + all.size() : nullptr};
    if (text.is_long()) all += text.view();
  }
  gpu.upload(std::as_bytes(std::span(all)), letters->data());
  gpu.upload(std::as_bytes(std::span(texts)), values->data());
}

Vector GpuVector::download(Gpu& gpu) const {
  Vector vector(type, size);
  std::vector<GpuText> texts(type.is_text() ? size : 0);
  gpu.download(values->data(), type.is_text()
                                   ? std::as_writable_bytes(std::span(texts))
                                   : std::span(vector.cells<std::byte>(), values->size()));
  std::ranges::transform(texts, vector.cells<Text>(), &GpuText::text);
  if (nulls->size() == 0) return vector;
  const std::span flags(vector.own_nulls(), size);
  gpu.download(nulls->data(), std::as_writable_bytes(flags));
  if (std::ranges::count(flags, 1) == 0) vector.nulls.reset();
  return vector;
}

GpuBatch GpuBatch::upload(Gpu& gpu, const Batch& batch) {
  GpuBatch sent{batch.rows};
  for (const Vector& column : batch.columns) sent.columns.emplace_back(gpu, column);
  return sent;
}

Batch GpuBatch::download(Gpu& gpu) const {
  Batch batch{rows};
  for (const GpuVector& column : columns) batch.columns.push_back(column.download(gpu));
  return batch;
}

GpuBatch GpuBatch::arranged(std::span<const std::size_t> slots) const {
  GpuBatch picked{rows};
  for (const std::size_t slot : slots) picked.columns.push_back(columns[slot]);
  return picked;
}

GpuBuffer<Cells> GpuBatch::table(Gpu& gpu) const {
  std::vector<Cells> all;
  for (const GpuVector& column : columns) all.push_back(column.cells());
  return to_gpu(gpu, all);
}

GpuVector Workshop::take(const GpuVector& from, RowNumbers rows, bool may_lack_rows) const {
  GpuVector taken(gpu, from.type, rows.size(), may_lack_rows || from.nulls->size() > 0);
  kernels->gather(from.cells(), rows, taken.values->data(), taken.nulls->data());
  return taken;
}

GpuBatch Workshop::take(const GpuBatch& from, RowNumbers rows) const {
  GpuBatch taken{rows.size()};
  for (const GpuVector& column : from.columns) taken.columns.push_back(take(column, rows));
  return taken;
}

bool Workshop::take_trouble() const {
  const bool has_trouble = to_host(gpu, trouble)[0] != 0;
  gpu.clear(trouble.data(), sizeof(std::uint32_t));
  return has_trouble;
}
}  // namespace whorl::sql::device
