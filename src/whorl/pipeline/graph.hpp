#pragma once
#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

/// A tree of stages whose output depends on the data. A *module* is a stage's code:
///
///     struct Halve {
///       using In = std::uint64_t;
///       static constexpr std::size_t gain = 1;  // The most that one item gives one channel.
///       template <class Emit>
///       WHORL_PORTABLE void operator()(In number, Emit&& halves) const {
///         halves.keep_if(number % 2 == 0, number / 2);  // Or halves(number / 2).
///       }
///     };
///
/// It gets an `Emit` for each child of its node, and must be a pure function: a GPU calls it more
/// than once for an item. It may also have `run(std::span<const In>, Emit&&...)`, which must give
/// the same as a call for each item. The CPU uses that on the inputs and on a queue's items, for
/// vector code or prefetching.
namespace whorl::pipeline {
/// A gain with no useful limit.
constexpr std::size_t unbounded = SIZE_MAX;

/// A module's `run` gets so many items, except at the end of the input.
constexpr std::size_t run_items = 64;

/// A leaf, which keeps its items.
template <class T>
struct Sink {
  using In = T;
  static constexpr std::size_t size = 1;
};

/// One use of a module. Nodes and sinks are numbered from 0, each before its children.
template <class Module, class... Children>
struct Node {
  using In = typename Module::In;
  static constexpr std::size_t size = (1 + ... + Children::size);
  static_assert(Module::gain > 0 && sizeof...(Children) > 0 && size <= 64 &&
                std::is_trivially_copyable_v<In>);

  /// A child's number, less this node's.
  template <std::size_t child>
  static constexpr std::size_t offset = [] {
    constexpr std::array sizes{Children::size...};
    std::size_t sum = 1;
    for (std::size_t before = 0; before != child; ++before) sum += sizes[before];
    return sum;
  }();

  const char* name;
  Module module;
  std::tuple<Children...> children;
};

template <class Module, class... Children>
[[nodiscard]] Node<Module, Children...> node(const char* name, Module module,
                                             Children... children) {
  return {name, std::move(module), {std::move(children)...}};
}

namespace detail {
template <class Graph>
concept IsSink = Graph::size == 1;

/// Calls visit(child, its number less its parent's) for a node's children, or for the like of them.
template <class Parent, class Tuple, class Visit>
void for_children(Tuple& children, const Visit& visit) {
  [&]<std::size_t... child>(std::index_sequence<child...>) {
    (visit(std::get<child>(children), Parent::template offset<child>), ...);
  }(std::make_index_sequence<std::tuple_size_v<Tuple>>{});
}
}  // namespace detail
}  // namespace whorl::pipeline
