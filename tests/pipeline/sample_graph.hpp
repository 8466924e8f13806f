#pragma once
#include <gmock/gmock.h>

#include "whorl/core/portable.hpp"
#include "whorl/pipeline/plan.hpp"

/// A tree with a filter used twice, a gain without a limit, and two channels of different types.
namespace whorl::test {
using pipeline::Topology;
using Number = std::uint64_t;
using Pair = std::array<std::uint32_t, 2>;

struct Multiples {
  using In = Number;
  static constexpr std::size_t gain = 1;
  template <class Emit>
  WHORL_PORTABLE void operator()(Number number, Emit&& kept) const {
    kept.keep_if(number % divisor == 0, number / divisor);
  }
  template <class Emit>
  void run(std::span<const Number> numbers, Emit&& kept) const {
    for (const Number number : numbers)
      kept.keep_if(number / divisor * divisor == number, number / divisor);
  }
  Number divisor;
};

/// Now and then far more than a queue holds.
struct Spread {
  using In = Number;
  static constexpr std::size_t gain = pipeline::unbounded;
  WHORL_PORTABLE static Number count_for(Number number) {
    return number % 1000 == 7 ? 5000 : number % 4;
  }
  template <class Pairs, class Numbers>
  WHORL_PORTABLE void operator()(Number number, Pairs&& pairs, Numbers&& numbers) const {
    for (Number index = 0; index < count_for(number); ++index)
      pairs(Pair{static_cast<std::uint32_t>(number), static_cast<std::uint32_t>(index)});
    numbers(number);
  }
};

struct Add {
  using In = Pair;
  static constexpr std::size_t gain = 2;
  template <class Emit>
  WHORL_PORTABLE void operator()(const Pair& pair, Emit&& sums) const {
    sums(Number{pair[0]} + pair[1]);
    if (pair[1] == 1) sums(Number{0});
  }
};

inline auto sample_graph() {
  using pipeline::node;
  using Numbers = pipeline::Sink<Number>;
  return node("threes", Multiples{3},
              node("spread", Spread{}, node("add", Add{}, node("fives", Multiples{5}, Numbers{})),
                   node("twos", Multiples{2}, Numbers{})));
}

inline auto by_nested_loops(Range inputs) {
  std::tuple<std::vector<Number>, std::vector<Number>> found;
  auto& [fives, twos] = found;
  for (Number number = divide_up(inputs.begin, 3); 3 * number < inputs.end; ++number) {
    for (Number index = 0; index < Spread::count_for(number); ++index) {
      if ((number + index) % 5 == 0) fives.push_back((number + index) / 5);
      if (index == 1) fives.push_back(0);
    }
    if (number % 2 == 0) twos.push_back(number / 2);
  }
  return found;
}

/// make(topology) gives a pipeline of sample_graph().
template <class Make>
void check_every_topology(const Make& make, std::size_t most_inputs) {
  const std::pair<Topology, std::string> cases[] = {
      {Topology::unified, ""},
      {Topology::mixed, "spread "},
      {Topology::separate, "spread add fives twos "},
      {Topology::automatic, "spread add fives twos "}};
  for (const auto& [topology, with_queues] : cases) {
    SCOPED_TRACE(static_cast<int>(topology));
    auto pipeline = make(topology);
    std::size_t inputs = 0;
    std::size_t twos = 0;
    for (const Range range : {Range{5, 5}, Range{21, 22}, Range{1, 200}, Range{7, most_inputs}}) {
      EXPECT_TRUE(pipeline.run(range) == by_nested_loops(range));
      inputs += range.size();
      twos += std::get<1>(by_nested_loops(range)).size();
    }
    const auto& figures = pipeline.plan().figures();
    std::string queued;
    for (const auto& stage : figures) queued += stage.queued > 0 ? stage.name + " " : "";
    EXPECT_EQ(queued, with_queues);
    EXPECT_EQ(figures[0].items_in, inputs);
    EXPECT_EQ(figures[1].items_out, figures[2].items_in + figures[0].items_out);
    EXPECT_EQ(figures[5].items_out, twos);
    if (topology == Topology::automatic) continue;
    EXPECT_NEAR(figures[1].occupancy(), topology == Topology::unified ? 1 / 3.0 : 1, 0.05);
  }
}
}  // namespace whorl::test
