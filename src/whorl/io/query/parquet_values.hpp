#pragma once
#include <parquet/types.h>

#include "whorl/sql/values/vector.hpp"

/// Parquet's common encodings. Damage is an InputError. All bytes must have `slack` more behind
/// them that may be read.
namespace whorl::io {
constexpr std::size_t slack = 40;
using ByteSpan = std::span<const std::uint8_t>;

/// Numbers of a few bits, in runs that repeat one or pack many.
class Runs {
 public:
  Runs() = default;
  Runs(ByteSpan bytes, std::size_t width);

  void read(std::size_t count, std::uint32_t* numbers);
  /// Of the next `count`, those that are picked, which ascend.
  void read(std::size_t count, std::span<const std::uint32_t> picked, std::uint32_t* numbers);
  void skip(std::size_t count) { read(count, {}, nullptr); }
  /// Whether the next so many are all that one.
  [[nodiscard]] bool repeats(std::uint32_t number, std::size_t count);

 private:
  /// How many of the wanted ones are in the present run.
  std::size_t take(std::size_t wanted);
  [[nodiscard]] std::uint32_t packed(std::size_t index) const;

  ByteSpan rest_;
  std::size_t width_ = 0;
  std::size_t length_ = 0;
  std::size_t used_ = 0;
  const std::uint8_t* packed_ = nullptr;  // Null in a run that repeats.
  std::uint32_t repeated_ = 0;
};

/// DELTA_BINARY_PACKED as plain values of `value_bytes`, with the slack. There may be `most`.
[[nodiscard]] std::vector<std::uint8_t> undo_deltas(ByteSpan bytes, std::size_t value_bytes,
                                                    std::size_t most);

/// Values that stand one after another.
struct PlainValues {
  /// Of the next `count`, those that are picked, or if that is null all. Texts stay where they are.
  [[nodiscard]] sql::Vector read(std::size_t count, const sql::Picks* picked);

  sql::Type type;
  parquet::Type::type physical;
  std::size_t fixed_length;
  ByteSpan rest;
};
}  // namespace whorl::io
