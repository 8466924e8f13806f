#pragma once
#include "whorl/core/bytes.hpp"
#include "whorl/precision/exact_sum.hpp"
#include "whorl/sql/values/cells.hpp"
#include "whorl/sql/values/spelling.hpp"

/// States of aggregates that are free of order, so that a GPU can make them too.
namespace whorl::sql {
struct Count {
  void add() { ++count; }
  void merge(const Count& other) { count += other.count; }
  Word count = 0;
};

struct WholeTotal {
  void add(Word value) { total += value, ++count; }
  void add(Wide value) { merge({value, 1}); }
  void merge(const WholeTotal& other) {
    if (__builtin_add_overflow(total, other.total, &total)) fail_on_range(Kind::decimal);
    count += other.count;
  }
  Wide total = 0;
  Word count = 0;
};

/// A long integer is large, so a group gets one only when its terms would take as much room.
struct LazyExactSum {
  void write(ByteWriter& writer) const {
    writer.write(count);
    writer.write(waiting);
    writer.write(total);
  }
  static LazyExactSum read(ByteReader& reader) {
    return {reader.read<Word>(), reader.read<std::vector<double>>(),
            reader.read<std::vector<ExactSum>>()};
  }
  void add(double term) { ++count, add_term(term); }
  template <precision::Extended Number>
  void add(const Number& value) {
    ++count;
    for (int at = 0; at < Number::bits / 53; ++at) add_term(value.term(at));
  }
  void add_term(double term) {
    if (!total.empty()) {
      total[0] += term;
      return;
    }
    waiting.push_back(term);
    if (waiting.size() == 64) total = {sum()}, waiting = std::vector<double>();
  }
  void merge(const LazyExactSum& other) {
    for (const double term : other.waiting) add_term(term);
    count += other.count;
    if (other.total.empty()) return;
    total = {sum() += other.total[0]};
    waiting.clear();
  }
  [[nodiscard]] ExactSum sum() const { return total.empty() ? ExactSum() += waiting : total[0]; }

  Word count = 0;
  std::vector<double> waiting;
  std::vector<ExactSum> total;  // None, or one.
};

/// state(item) for each item, as Accumulator::states() would give them.
template <class State, class Items, class Make>
[[nodiscard]] Vector states_of(const Items& items, const Make& state) {
  constexpr bool is_flat = std::is_trivially_copyable_v<State>;
  Vector cells(is_flat ? Type(Kind::opaque, sizeof(State)) : Kind::text, items.size());
  if constexpr (is_flat) {
    std::ranges::transform(items, cells.cells<State>(), state);
  } else {
    std::ranges::transform(
        items, cells.cells<Text>(), [&, &heap = cells.own_heap()](const auto& item) {
          const Bytes bytes = to_bytes(state(item));
          return heap.add({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
        });
  }
  return cells;
}
}  // namespace whorl::sql
