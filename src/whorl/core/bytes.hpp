#pragma once
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "whorl/core/error.hpp"

/// Serialisation between processes of one version of Whorl. It covers trivially copyable types,
/// strings, vectors and maps of covered types, and any type with the members
/// `void write(ByteWriter&) const` and `static T read(ByteReader&)`.
namespace whorl {
using Bytes = std::vector<std::byte>;

namespace detail {
template <class T>
concept Map = requires { typename T::mapped_type; };

template <class T>
concept FlatSequence =
    std::ranges::contiguous_range<T> && std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;
}  // namespace detail

class ByteWriter {
 public:
  template <class T>
  void write(const T& value) {
    if constexpr (requires { value.write(*this); }) {
      value.write(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      static_assert(!std::is_pointer_v<T> && !std::ranges::view<T>, "an address can't travel");
      append(std::as_bytes(std::span(&value, 1)));
    } else {
      write(std::uint64_t{value.size()});
      if constexpr (detail::FlatSequence<T>) {
        append(std::as_bytes(std::span(value)));
      } else if constexpr (detail::Map<T>) {
        for (const auto& [key, mapped] : value) {
          write(key);
          write(mapped);
        }
      } else {
        for (const auto& item : value) write(item);
      }
    }
  }

  void append(std::span<const std::byte> bytes) {
    if (bytes.empty()) return;
    const std::size_t start = bytes_.size();
    bytes_.resize(start + bytes.size());
    std::memcpy(&bytes_[start], bytes.data(), bytes.size());
  }

  [[nodiscard]] Bytes take() { return std::exchange(bytes_, {}); }

 private:
  Bytes bytes_;
};

class ByteReader {
 public:
  explicit ByteReader(std::span<const std::byte> bytes) : rest_(bytes) {}

  [[nodiscard]] bool done() const { return rest_.empty(); }

  /// Throws Error if the bytes end early.
  template <class T>
  [[nodiscard]] T read() {
    if constexpr (requires { T::read(*this); }) {
      return T::read(*this);
    } else if constexpr (std::is_trivially_copyable_v<T>) {
      T value{};
      fill(std::as_writable_bytes(std::span(&value, 1)));
      return value;
    } else {
      const auto size = read<std::uint64_t>();
      require(size);
      T items;
      if constexpr (detail::FlatSequence<T>) {
        items.resize(size);
        fill(std::as_writable_bytes(std::span(items)));
      } else if constexpr (detail::Map<T>) {
        for (std::uint64_t index = 0; index < size; ++index) {
          auto key = read<typename T::key_type>();
          items.emplace(std::move(key), read<typename T::mapped_type>());
        }
      } else {
        for (std::uint64_t index = 0; index < size; ++index) {
          items.push_back(read<typename T::value_type>());
        }
      }
      return items;
    }
  }

  void fill(std::span<std::byte> target) {
    require(target.size());
    if (!target.empty()) std::memcpy(target.data(), rest_.data(), target.size());
    rest_ = rest_.subspan(target.size());
  }

 private:
  void require(std::size_t bytes) const {
    if (bytes > rest_.size()) throw Error("serialised data is truncated");
  }

  std::span<const std::byte> rest_;
};

template <class T>
[[nodiscard]] Bytes to_bytes(const T& value) {
  ByteWriter writer;
  writer.write(value);
  return writer.take();
}

template <class T>
[[nodiscard]] T from_bytes(std::span<const std::byte> bytes) {
  return ByteReader(bytes).read<T>();
}
}  // namespace whorl
