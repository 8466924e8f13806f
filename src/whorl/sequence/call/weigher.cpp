#include "whorl/sequence/call/weigher.hpp"

#include <cmath>

#include "whorl/primitives/sort.hpp"

namespace whorl::call {
namespace {
void weigh(std::span<std::uint64_t> keys, std::span<const std::size_t> offsets,
           std::span<Support> supports) {
  const Threads alone(1);
  const auto segment = [&](std::size_t at) {
    return keys.subspan(offsets[at], offsets[at + 1] - offsets[at]);
  };
  primitives::sort_segments(alone, keys, offsets);
  for (std::size_t at = 0; at < supports.size(); ++at) join_mates(segment(at));
  primitives::sort_segments(alone, keys, offsets);
  const CostTables& tables = cost_tables();
  for (std::size_t at = 0; at < supports.size(); ++at)
    supports[at] = support_of(segment(at), tables);
}
}  // namespace

double damped(double cost, int rank) {
  // With less, a heterozygote would lose to a homozygote at great depth.
  constexpr double least = 17;
  static constexpr auto shares = [] {
    std::array<double, damped_ranks> powers{1};
    for (int at = 1; at < damped_ranks; ++at) powers[at] = 0.85 * powers[at - 1];
    return powers;
  }();
  return std::min(cost, std::max(cost * shares[std::min(rank, damped_ranks - 1)], least));
}

const CostTables& cost_tables() {
  static const CostTables tables = [] {
    CostTables made{};
    const auto cost = [](double chance) { return -10 * std::log10(chance); };
    const auto whole = [](double real) {
      return static_cast<std::int32_t>(std::lround(real / cost_unit));
    };
    for (int quality = 0; quality < std::ssize(made.if_all); ++quality) {
      const double error = std::min(std::pow(10, -quality / 10.0), 0.75);
      made.if_all[quality] = whole(cost(1 - error));
      made.if_half[quality] = whole(cost((1 - error + error / 3) / 2));
      for (int rank = 0; rank < damped_ranks; ++rank)
        made.if_none[rank][quality] = whole(damped(cost(error / 3), rank));
    }
    return made;
  }();
  return tables;
}

Weigher make_weigher(Gpu* gpu) { return gpu != nullptr ? make_gpu_weigher(*gpu) : weigh; }
}  // namespace whorl::call
