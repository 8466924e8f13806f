// Twin primes by a pipeline of ever dearer tests, which fewer and fewer numbers reach.
// usage: twin_primes LIMIT
#include <iostream>
#include <memory>

#include "whorl/pipeline/pipeline.hpp"
#include "whorl/runtime/program.hpp"
#include "whorl/runtime/tasks.hpp"

namespace {
using Number = std::uint64_t;

/// All twins but 3 and 5 are 6n - 1 and 6n + 1.
struct Candidates {
  using In = Number;
  static constexpr std::size_t gain = 1;
  void operator()(Number n, auto&& lower_twins) const { lower_twins.keep_if(n > 0, 6 * n - 1); }
};

/// Tries some divisors on both twins.
struct Sieve {
  using In = Number;
  static constexpr std::size_t gain = 1;
  void operator()(Number lower, auto&& survivors) const {
    bool are_prime = true;
    for (Number divisor = first; are_prime && divisor < end && divisor * divisor <= lower + 2;
         divisor += 2) {
      are_prime = lower % divisor != 0 && (lower + 2) % divisor != 0;
    }
    survivors.keep_if(are_prime, lower);
  }
  Number first;
  Number end;
};

void count_twins(whorl::Cluster& cluster, Number limit) {
  using namespace whorl::pipeline;
  auto graph = node("candidates", Candidates{},
                    node("small divisors", Sieve{5, 21},
                         node("large divisors", Sieve{21, limit}, Sink<Number>{})));
  whorl::Context context(cluster);
  std::vector<std::unique_ptr<Pipeline<decltype(graph)>>> pipelines;
  while (pipelines.size() < context.threads().count())
    pipelines.push_back(std::make_unique<Pipeline<decltype(graph)>>(graph));

  constexpr Number part = 1 << 16;
  const Number end = (limit + 5) / 6;
  std::size_t pairs = limit >= 5 ? 1 : 0;
  const auto work = [&](std::size_t task, std::size_t thread) {
    const auto [twins] = pipelines[thread]->run({task * part, std::min(end, (task + 1) * part)});
    return whorl::to_bytes(twins.size());
  };
  const auto take = [&](std::size_t, std::span<const std::byte> found) {
    pairs += whorl::from_bytes<std::size_t>(found);
  };
  whorl::run_tasks(context, {whorl::divide_up(end, part), work, take});
  if (cluster.is_root()) std::cout << pairs << " pairs of twin primes up to " << limit << '\n';
}
}  // namespace

int main(int argc, char** argv) {
  return whorl::run_program("twin_primes", [&](whorl::Cluster& cluster) {
    if (argc != 2) throw whorl::UsageError("usage: twin_primes LIMIT");
    count_twins(cluster, std::stoull(argv[1]));
  });
}
