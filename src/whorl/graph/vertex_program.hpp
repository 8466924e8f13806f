#pragma once
#include <concepts>

#include "whorl/graph/graph.hpp"

namespace whorl::graph {
/// How a vertex gets the messages of one step.
enum class Receiving : std::uint8_t {
  /// As one, after all were sent. Any program then gives the same bytes on any threads and ranks.
  combined,
  /// In any parts, and perhaps before the vertex has sent. For values that only ever fall, or grow.
  piecewise,
  /// Any one of them. The vertex must not listen afterwards.
  first,
};

/// An algorithm in which each active vertex sends a Message along its out-edges. It keeps its own
/// arrays, by Slot. The calls come from many threads, but never two receive() for one slot at once.
///
/// - `Combiner` makes one message of two, as Min and Sum do.
/// - `Message send(Slot) const`, or `send(Slot, double weight)`.
/// - `bool receive(Slot, Message)` changes that vertex, and says whether it is active in the next
///   step. It may take the number of the thread too. For a hub it is called on every rank.
///
/// These may be left out:
///
/// - `static constexpr Receiving receiving`; `combined` by default.
/// - `bool listens(Slot) const`: if not, the vertex gets nothing.
/// - `bool wants(Slot, Message) const`: if not, the message may be dropped.
template <class Program>
concept VertexProgram = std::is_trivially_copyable_v<typename Program::Message> &&
                        std::invocable<typename Program::Combiner, typename Program::Message&,
                                       const typename Program::Message&>;

namespace detail {
template <class Program>
constexpr Receiving receiving_of() {
  if constexpr (requires { Program::receiving; }) return Program::receiving;
  return Receiving::combined;
}

/// What `source` sends along an edge of the table.
template <class Program, class Target>
auto message_along(const Program& program, Slot source, const EdgeTable<Target>& table,
                   std::size_t edge) {
  if constexpr (requires { program.send(source, 1.0); }) {
    return program.send(source, table.weight(edge));
  } else {
    return program.send(source);
  }
}

template <class Program>
bool listens(const Program& program, Slot slot) {
  if constexpr (requires { program.listens(slot); }) return program.listens(slot);
  return true;
}

template <class Program, class Message>
bool wants(const Program& program, Slot slot, const Message& message) {
  if constexpr (requires { program.wants(slot, message); }) return program.wants(slot, message);
  return true;
}

template <class Program, class Message>
bool receive(Program& program, Slot slot, const Message& message, std::size_t thread) {
  if constexpr (requires { program.receive(slot, message, thread); }) {
    return program.receive(slot, message, thread);
  } else {
    return program.receive(slot, message);
  }
}
}  // namespace detail
}  // namespace whorl::graph
