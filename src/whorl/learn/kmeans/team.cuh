#pragma once
#include "whorl/core/simt.cuh"

namespace whorl::kmeans::on_gpu {
/// The lanes that work on one row together.
struct Team {
  /// As many as squared_distance() has running sums, so that both can add in the same order.
  static constexpr unsigned lanes = 16;
  static constexpr unsigned block_threads = 256;

  [[nodiscard]] static std::size_t blocks_for(std::size_t rows) {
    return divide_up(rows, block_threads / lanes);
  }
  WHORL_DEVICE explicit Team(simt::Place place)
      : row(place.block * (block_threads / lanes) + place.thread / lanes),
        lane(place.thread % lanes) {}

  /// Of all lanes' values, in every lane.
  template <class Value>
  WHORL_DEVICE static Value sum(Value value) {
    return fold(value, [](Value one, Value other) { return one + other; });
  }
  template <class Value>
  WHORL_DEVICE static Value least(Value value) {
    return fold(value, [](Value one, Value other) { return other < one ? other : one; });
  }

  template <class Value, class Combine>
  WHORL_DEVICE static Value fold(Value value, const Combine& combine) {
    WHORL_UNROLL
    for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
      value = combine(value, simt::shuffle_xor<lanes>(value, distance));
    }
    return value;
  }

  std::size_t row;
  unsigned lane;
};
}  // namespace whorl::kmeans::on_gpu
