#pragma once
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "whorl/core/memory.hpp"
#include "whorl/sql/values/type.hpp"

namespace whorl::sql {
/// The most rows that pass from one operator to the next at once.
constexpr std::size_t batch_rows = 2048;

// How cells are held. Integers, short decimals, days and microseconds since 1970 are all Words, and
// a real is a double.
using Flag = std::uint8_t;
using Word = std::int64_t;
using Wide = __int128;

struct Interval {
  std::int32_t months = 0;
  std::int32_t days = 0;
  std::int64_t microseconds = 0;
};

/// Short text lies within it. Of longer text it has the start, and the address. All zeros is empty.
class alignas(8) Text {
 public:
  static constexpr std::size_t most_within = 12;
  static constexpr std::size_t most_bytes = std::size_t{1} << 30;

  Text() = default;
  explicit Text(std::string_view text) : size_(static_cast<std::uint32_t>(text.size())) {
    const char* const start = text.data();
    if (size_ > most_within) {
      std::memcpy(bytes_, start, 4);
      std::memcpy(bytes_ + 4, static_cast<const void*>(&start), 8);
    } else if (size_ >= 4) {
      // Copies of fixed length, which may overlap, need no call.
      const std::size_t middle = (size_ - 4) / 2;
      std::memcpy(bytes_, start, 4);
      std::memcpy(bytes_ + middle, start + middle, 4);
      std::memcpy(bytes_ + size_ - 4, start + size_ - 4, 4);
    } else {
      for (std::size_t at = 0; at < size_; ++at) bytes_[at] = start[at];
    }
  }

  [[nodiscard]] bool is_long() const { return size_ > most_within; }
  /// It may point into this very object.
  [[nodiscard]] std::string_view view() const {
    const char* start = bytes_;
    if (is_long()) std::memcpy(static_cast<void*>(&start), bytes_ + 4, 8);
    return {start, size_};
  }
  [[nodiscard]] std::uint64_t half(std::size_t which) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, reinterpret_cast<const char*>(this) + 8 * which, 8);
    return bits;
  }
  bool operator==(const Text& other) const {
    return half(0) == other.half(0) &&
           (half(1) == other.half(1) || (is_long() && view() == other.view()));
  }

 private:
  std::uint32_t size_ = 0;
  char bytes_[most_within] = {};
};

/// Holds the bytes of long Texts, and whatever others point into.
class Heap {
 public:
  [[nodiscard]] Text add(std::string_view text) {
    return Text(text.size() > Text::most_within ? copied(text) : text);
  }
  void keep(std::shared_ptr<const void> owner) { owners_.push_back(std::move(owner)); }

 private:
  std::string_view copied(std::string_view text);

  std::vector<std::shared_ptr<const void>> owners_;
  std::span<char> room_;
  std::size_t bytes_ = 0;
};

/// Numbers of rows.
using Picks = std::vector<std::uint32_t>;

struct Coding;

/// Some cells of one column. Copies share them, so only its maker may write to it. The cell of a
/// NULL has some harmless value.
struct Vector {
  Vector() = default;
  /// The cells have no certain value, and none is NULL.
  Vector(Type of_type, std::size_t count);
  [[nodiscard]] static Vector all_null(Type type, std::size_t count);
  template <class Cell>
  [[nodiscard]] static Vector of(Type type, Cell value) {
    Vector vector(type, 1);
    *vector.cells<Cell>() = value;
    return vector;
  }
  [[nodiscard]] static Vector of_text(Type type, std::string_view text);

  template <class Cell>
  [[nodiscard]] Cell* cells() const {
    return static_cast<Cell*>(values.get());
  }
  [[nodiscard]] bool is_null(std::size_t row) const { return nulls && nulls.get()[row] != 0; }
  /// Gives it flags of its own, which say what the old ones did.
  Flag* own_nulls();
  /// Gives it a new heap.
  Heap& own_heap();

  [[nodiscard]] Vector slice(std::size_t first, std::size_t count) const;
  [[nodiscard]] Vector take(std::span<const std::uint32_t> rows) const;

  Type type;
  std::size_t size = 0;
  std::shared_ptr<void> values;
  std::shared_ptr<Flag> nulls;  ///< Null if no cell is.
  std::shared_ptr<const void> heap;
  std::shared_ptr<const Coding> coding;  ///< Only as it comes from a file that has one.
};

/// Cells as places among distinct values, of which one may be NULL.
struct Coding {
  std::shared_ptr<const Vector> dictionary;
  Picks codes;
};

/// With room that is counted against a budget, and spilled past it.
[[nodiscard]] Vector large_vector(Type type, std::size_t count, bool has_nulls,
                                  const Memory& memory);

/// to[i] = from[rows[i]], and the other way round, for cells of `width` bytes.
void gather_cells(const void* from, std::span<const std::uint32_t> rows, std::size_t width,
                  void* to);
void scatter_cells(const void* from, std::span<const std::uint32_t> rows, std::size_t width,
                   void* to);

/// Rows. There may be some although there are no columns.
struct Batch {
  [[nodiscard]] Batch slice(std::size_t first, std::size_t count) const;
  [[nodiscard]] Batch take(std::span<const std::uint32_t> picked) const;
  /// The columns in these places.
  [[nodiscard]] Batch arranged(std::span<const std::size_t> slots) const;

  std::size_t rows = 0;
  std::vector<Vector> columns;
  bool is_grouped = false;  ///< By a GPU, for the aggregate that it goes to.
};

/// Rows that grow at their end, with copies of their texts.
class Builder {
 public:
  /// All the rows, or those that are `picked`.
  void append(const Batch& batch);
  void append(const Batch& batch, std::span<const std::uint32_t> picked);

  [[nodiscard]] std::size_t rows() const { return batch_.rows; }
  /// It has no columns before the first append().
  [[nodiscard]] const Batch& batch() const { return batch_; }

 private:
  void append(const Batch& batch, const std::uint32_t* picked, std::size_t count);

  Batch batch_;
  std::size_t capacity_ = 0;
  std::shared_ptr<Heap> heap_;
};

/// Regroups rows into batches whose ends the rows alone decide.
class Slabs {
 public:
  /// A slab ends with the row that brings it to so many, or its texts to so many bytes.
  Slabs(std::size_t rows, std::size_t text_bytes, std::function<void(const Batch&)> take)
      : rows_(rows), most_bytes_(text_bytes), take_(std::move(take)) {}

  void add(const Batch& batch);
  void flush();

 private:
  std::size_t rows_;
  std::size_t most_bytes_;
  std::function<void(const Batch&)> take_;
  Builder waiting_;
  std::size_t text_bytes_ = 0;
};
}  // namespace whorl::sql
