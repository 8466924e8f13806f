#pragma once
#include "whorl/sql/device/kernels.hpp"
#include "whorl/sql/expression/expression.hpp"

/// Batches on the GPU.
namespace whorl::sql::device {
[[nodiscard]] Held held_as(Type type);
/// What a cell takes there, with its flag and without a text's letters.
[[nodiscard]] std::size_t cell_bytes(Type type);
[[nodiscard]] std::size_t row_bytes(const Columns& columns);
/// Of the texts that lie outside their cells.
[[nodiscard]] std::size_t letter_bytes(const Batch& batch);
[[nodiscard]] std::size_t letter_bytes(const Batch& batch, std::size_t row);

/// Copies share its cells. Its texts still refer to the host's letters too, which must stay.
struct GpuVector {
  GpuVector(Gpu& gpu, Type of_type, std::size_t count, bool has_nulls);
  GpuVector(Gpu& gpu, const Vector& from);

  [[nodiscard]] Cells cells() const { return {values->data(), nulls->data(), held_as(type)}; }
  [[nodiscard]] Vector download(Gpu& gpu) const;

  Type type;
  std::size_t size;
  std::shared_ptr<GpuBuffer<std::byte>> values;
  std::shared_ptr<GpuBuffer<Flag>> nulls;
  std::shared_ptr<GpuBuffer<char>>
      letters;  ///< Only where it was uploaded, which must outlive all use.
};

struct GpuBatch {
  [[nodiscard]] static GpuBatch upload(Gpu& gpu, const Batch& batch);
  [[nodiscard]] Batch download(Gpu& gpu) const;
  [[nodiscard]] GpuBatch arranged(std::span<const std::size_t> slots) const;
  /// For kernels.
  [[nodiscard]] GpuBuffer<Cells> table(Gpu& gpu) const;

  std::size_t rows = 0;
  std::vector<GpuVector> columns;
};

/// What all operators on the GPU work with.
struct Workshop {
  explicit Workshop(Gpu& its_gpu)
      : gpu(its_gpu),
        kernels(make_kernels(gpu)),
        trouble(to_gpu(gpu, std::vector<std::uint32_t>(1))) {}

  [[nodiscard]] GpuVector take(const GpuVector& from, RowNumbers rows,
                               bool may_lack_rows = false) const;
  [[nodiscard]] GpuBatch take(const GpuBatch& from, RowNumbers rows) const;
  /// Whether a kernel has met trouble since the last call.
  [[nodiscard]] bool take_trouble() const;

  Gpu& gpu;
  std::unique_ptr<Kernels> kernels;
  Numbers trouble;
};
}  // namespace whorl::sql::device
