#include "whorl/io/query/parquet_values.hpp"

#include <algorithm>
#include <array>

#include "whorl/io/arrow_status.hpp"
#include "whorl/primitives/tiles.hpp"

namespace whorl::io {
namespace {
using namespace sql;

[[noreturn]] void fail() { throw InputError(std::string(damaged_file)); }

template <class Item>
Item load(const std::uint8_t* bytes) {
  Item item;
  std::memcpy(&item, bytes, sizeof item);
  return item;
}

std::uint64_t take_varint(ByteSpan& bytes) {
  std::uint64_t number = 0;
  for (std::uint64_t shift = 0, byte = 0x80; byte >= 0x80; shift += 7, bytes = bytes.subspan(1)) {
    if (bytes.empty() || shift > 63) fail();
    byte = bytes[0];
    number |= (byte & 0x7f) << shift;
  }
  return number;
}

/// Eight numbers take `width` bytes.
template <std::size_t width>
void unpack(const std::uint8_t* bytes, std::size_t eights, std::uint32_t* __restrict numbers) {
  for (; eights > 0; --eights, bytes += width, numbers += 8) {
#pragma GCC unroll 8
    for (std::size_t at = 0; at < 8; ++at)
      numbers[at] = load<std::uint64_t>(bytes + at * width / 8) >> (at * width % 8) &
                    ((std::uint64_t{1} << width) - 1);
  }
}

constexpr auto unpackers = []<std::size_t... width>(std::index_sequence<width...>) {
  return std::array{&unpack<width>...};
}(std::make_index_sequence<33>{});

template <class Cell, class Convert>
void read_fixed(ByteSpan& rest, std::size_t width, std::size_t count, const Picks* picked,
                Vector& result, const Convert& convert) {
  if (rest.size() < count * width) fail();
  const std::uint8_t* const items = std::exchange(rest, rest.subspan(count * width)).data();
  primitives::detail::vectorised([&, size = result.size] {
    Cell* __restrict const cells = result.cells<Cell>();
    if (picked == nullptr) {
      for (std::size_t at = 0; at < size; ++at) cells[at] = static_cast<Cell>(convert(items, at));
    } else {
      for (std::size_t at = 0; at < size; ++at)
        cells[at] = static_cast<Cell>(convert(items, (*picked)[at]));
    }
  });
}

template <class Cell, class Item>
void read_numbers(ByteSpan& rest, std::size_t count, const Picks* picked, Vector& result) {
  read_fixed<Cell>(rest, sizeof(Item), count, picked, result,
                   [](const std::uint8_t* items, std::size_t at) {
                     return load<Item>(items + at * sizeof(Item));
                   });
}

/// They have their highest byte first.
void read_decimals(ByteSpan& rest, std::size_t width, std::size_t count, const Picks* picked,
                   Vector& result) {
  const auto word_at = [](const std::uint8_t* bytes) {
    return __builtin_bswap64(load<std::uint64_t>(bytes));
  };
  if (result.type.is_word()) {
    const std::size_t kept = std::min<std::size_t>(width, 8);
    return read_fixed<Word>(
        rest, width, count, picked, result, [=](const std::uint8_t* items, std::size_t at) {
          return static_cast<Word>(word_at(items + (at + 1) * width - kept)) >> (64 - 8 * kept);
        });
  }
  read_fixed<Wide>(rest, width, count, picked, result,
                   [=](const std::uint8_t* items, std::size_t at) {
                     return (Wide{static_cast<Word>(word_at(items + at * width))} << 64 |
                             word_at(items + at * width + 8)) >>
                            (128 - 8 * width);
                   });
}

void read_texts(ByteSpan& rest, std::size_t count, const Picks* picked, Vector& result) {
  const std::uint8_t* next = rest.data();
  const std::uint8_t* const end = next + rest.size();
  const auto step = [&] {
    const std::size_t size = load<std::uint32_t>(next);
    if (size + 4 > static_cast<std::size_t>(end - next) || size > Text::most_bytes) fail();
    return std::string_view(reinterpret_cast<const char*>(std::exchange(next, next + 4 + size)) + 4,
                            size);
  };
  std::size_t done = 0;
  Text* const cells = result.cells<Text>();
  for (std::size_t at = 0, size = result.size; at < size; ++at, ++done) {
    for (; picked != nullptr && done < (*picked)[at]; ++done) step();
    cells[at] = Text(step());
  }
  for (; done < count; ++done) step();
  rest = {next, end};
}
}  // namespace

Runs::Runs(ByteSpan bytes, std::size_t width) : rest_(bytes), width_(width) {
  if (width >= unpackers.size()) fail();
}

std::size_t Runs::take(std::size_t wanted) {
  while (used_ == length_) {
    const std::size_t header = take_varint(rest_);
    if (header >> 35 != 0) fail();
    const bool is_packed = header % 2 == 1;
    const std::size_t bytes = is_packed ? header / 2 * width_ : divide_up(width_, 8);
    // Some writers leave out the padding of the last numbers.
    if (!is_packed && bytes > rest_.size()) fail();
    length_ = !is_packed             ? header / 2
              : bytes > rest_.size() ? 8 * rest_.size() / width_
                                     : header / 2 * 8;
    used_ = 0;
    packed_ = rest_.data();
    repeated_ = packed(0);
    if (!is_packed) packed_ = nullptr;
    rest_ = rest_.subspan(std::min(bytes, rest_.size()));
  }
  return std::min(wanted, length_ - used_);
}

std::uint32_t Runs::packed(std::size_t index) const {
  return load<std::uint64_t>(packed_ + index * width_ / 8) >> (index * width_ % 8) &
         ((std::uint64_t{1} << width_) - 1);
}

bool Runs::repeats(std::uint32_t number, std::size_t count) {
  return take(count) == count && packed_ == nullptr && repeated_ == number;
}

void Runs::read(std::size_t count, std::uint32_t* numbers) {
  while (count > 0) {
    const std::size_t taken = take(count);
    const std::size_t end = used_ + taken;
    count -= taken;
    if (packed_ == nullptr) {
      numbers = std::fill_n(numbers, taken, repeated_);
      used_ = end;
      continue;
    }
    while (used_ % 8 != 0 && used_ < end) *numbers++ = packed(used_++);
    const std::size_t eights = (end - used_) / 8;
    unpackers[width_](packed_ + used_ / 8 * width_, eights, numbers);
    numbers += 8 * eights;
    for (used_ += 8 * eights; used_ < end;) *numbers++ = packed(used_++);
  }
}

void Runs::read(std::size_t count, std::span<const std::uint32_t> picked, std::uint32_t* numbers) {
  auto next = picked.begin();
  for (std::size_t first = 0; first < count;) {
    const std::size_t taken = take(count - first);
    const Runs run = *this;
    for (; next != picked.end() && *next < first + taken; ++next)
      *numbers++ = run.packed_ != nullptr ? run.packed(run.used_ + *next - first) : run.repeated_;
    first += taken;
    used_ += taken;
  }
}

Vector PlainValues::read(std::size_t count, const Picks* picked) {
  if (count > rest.size()) fail();
  Vector result(type, picked != nullptr ? picked->size() : count);
  switch (physical) {
    case parquet::Type::INT32:
      read_numbers<Word, std::int32_t>(rest, count, picked, result);
      break;
    case parquet::Type::INT64:
      read_numbers<Word, Word>(rest, count, picked, result);
      break;
    case parquet::Type::FLOAT:
      read_numbers<double, float>(rest, count, picked, result);
      break;
    case parquet::Type::DOUBLE:
      read_numbers<double, double>(rest, count, picked, result);
      break;
    case parquet::Type::BYTE_ARRAY:
      read_texts(rest, count, picked, result);
      break;
    default:
      read_decimals(rest, fixed_length, count, picked, result);
  }
  return result;
}

// Sums wrap around, so it does no harm that DuckDB gives some 32-bit deltas 33 bits.
std::vector<std::uint8_t> undo_deltas(ByteSpan bytes, std::size_t value_bytes, std::size_t most) {
  const auto take = [&](std::size_t count) {
    if (count > bytes.size()) fail();
    return std::exchange(bytes, bytes.subspan(count)).first(count);
  };
  const auto take_signed = [&] {
    const std::uint64_t folded = take_varint(bytes);
    return folded >> 1 ^ -(folded & 1);
  };
  const std::uint64_t block = take_varint(bytes);
  const std::uint64_t parts = take_varint(bytes);
  const std::uint64_t count = take_varint(bytes);
  if (count > most || block == 0 || block > 1 << 20 || parts == 0 || parts > block ||
      block % (8 * parts) != 0)
    fail();
  std::vector<std::uint8_t> plain(count * value_bytes + slack);
  std::size_t done = 0;
  std::uint64_t value = 0;
  const auto add = [&](std::uint64_t delta) {
    value += delta;
    std::memcpy(&plain[done++ * value_bytes], &value, sizeof value);
  };
  for (add(take_signed()); done < count;) {
    const std::uint64_t least = take_signed();
    for (const std::size_t width : take(parts)) {
      if (done == count) break;
      if (width > 64) fail();
      const std::size_t wanted = std::min(block / parts, count - done);
      // Some writers leave out the padding of the last part.
      const std::uint8_t* const packed = take(divide_up(wanted * width, 8)).data();
      for (std::size_t at = 0; at < wanted; ++at) {
        const auto bits = load<unsigned __int128>(packed + at * width / 8) >> at * width % 8;
        add(least + static_cast<std::uint64_t>(bits & ((Wide{1} << width) - 1)));
      }
    }
  }
  return plain;
}
}  // namespace whorl::io
