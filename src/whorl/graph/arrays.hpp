#pragma once
#include "whorl/core/buffer.hpp"
#include "whorl/runtime/context.hpp"

/// A graph's arrays are read at random, so they can't stream from disk as other data does.
namespace whorl::graph::detail {
/// Throws Error unless the budget has room.
void require_room(const Memory& memory, std::size_t bytes);

template <class T>
[[nodiscard]] Buffer<T> zeroed(const Context& context, std::size_t count) {
  require_room(context.memory(), count * sizeof(T));
  return Buffer<T>(
      count, count * sizeof(T) <= context.memory().free_bytes() ? context.memory() : Memory());
}

/// Calls body(index) on all threads, for work of a few instructions each.
template <class Body>
void for_all(const Context& context, std::size_t count, const Body& body) {
  context.threads().for_ranges(count, std::size_t{1} << 15, [&](Range range, std::size_t) {
    for (std::size_t index = range.begin; index < range.end; ++index) body(index);
  });
}

/// The array of value_at(index).
template <class ValueAt>
[[nodiscard]] auto tabulate(const Context& context, std::size_t count, const ValueAt& value_at) {
  auto values = zeroed<std::remove_cvref_t<decltype(value_at(count))>>(context, count);
  for_all(context, count,
          [&, items = values.data()](std::size_t index) { items[index] = value_at(index); });
  return values;
}

template <class T>
[[nodiscard]] Buffer<T> filled(const Context& context, std::size_t count, T value) {
  return tabulate(context, count, [value](std::size_t) { return value; });
}

/// What one thread changes often, on cache lines of its own.
template <class T>
struct alignas(64) Padded : T {};
}  // namespace whorl::graph::detail
