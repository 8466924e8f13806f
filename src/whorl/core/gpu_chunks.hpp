#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "whorl/core/buffer.hpp"
#include "whorl/core/gpu_buffer.hpp"

namespace whorl {
/// Rows that pass through the GPU again and again, in chunks. As many chunks stay there as the
/// budget allows. The others take turns in two slots, one filling while the other is worked on.
class GpuChunks {
 public:
  /// Every chunk but the last has a multiple of so many rows, and each has room for one.
  static constexpr std::size_t granule = 256;

  /// What there is for each row. An array of no bytes is allowed.
  struct Array {
    enum class Kind : std::uint8_t {
      input,    ///< Copied from `source`, which must stay as it is.
      derived,  ///< Computed by the work, whenever a chunk is fresh.
      kept,     ///< Zero at first, and in each pass as the last one left it.
    };
    Kind kind = Kind::input;
    std::size_t row_bytes = 0;
    const void* source = nullptr;
  };

  struct Chunk {
    std::size_t index = 0;
    Range rows;
    bool is_fresh = false;
    std::span<std::byte* const> arrays;

    /// Null for an array of no bytes.
    template <class T>
    [[nodiscard]] T* array(std::size_t number) const {
      return reinterpret_cast<T*>(arrays[number]);
    }
  };

  /// Leaves the caller `scratch_row_bytes` for each row of one chunk, and a little more for the
  /// primitives. `memory` is for kept arrays while they are off the GPU.
  GpuChunks(Gpu& gpu, std::size_t rows, std::vector<Array> arrays, std::size_t scratch_row_bytes,
            const Memory& memory);

  /// What any number of such rows can make do with.
  [[nodiscard]] static std::size_t least_bytes(std::size_t row_bytes,
                                               std::size_t scratch_row_bytes);

  [[nodiscard]] std::size_t size() const { return divide_up(rows_, chunk_rows_); }
  [[nodiscard]] std::size_t chunk_rows() const { return chunk_rows_; }
  [[nodiscard]] std::size_t resident() const { return resident_; }

  /// For each chunk in order: `work` starts kernels while the next chunk is uploaded. Then
  /// `collect` may wait for results and start more, and says whether to go on.
  void for_each(const std::function<void(const Chunk&)>& work,
                const std::function<bool(const Chunk&)>& collect);

 private:
  struct Slot {
    GpuBuffer<std::byte> bytes;
    std::vector<std::byte*> arrays;
    std::size_t chunk = SIZE_MAX;
    bool is_fresh = false;
  };

  [[nodiscard]] Slot make_slot() const;
  [[nodiscard]] Slot& slot_for(std::size_t chunk);
  [[nodiscard]] Range rows_of(std::size_t chunk) const;
  [[nodiscard]] std::span<std::byte> parked(std::size_t array, std::size_t chunk);
  void load(std::size_t chunk);
  void park(std::size_t chunk);

  Gpu& gpu_;
  std::size_t rows_;
  std::vector<Array> arrays_;
  std::size_t row_bytes_ = 0;
  std::size_t chunk_rows_ = granule;
  std::size_t resident_ = 0;
  std::vector<Slot> slots_;
  std::vector<Buffer<std::byte>> parked_;  // By array: the rows of chunks that aren't resident.
};
}  // namespace whorl
