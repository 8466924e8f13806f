#pragma once
#include <cmath>
#include <memory>
#include <type_traits>

#include "whorl/graph/graph.hpp"
#include "whorl/precision/binned_sum.hpp"

/// PageRank's step. Its sums are exact, so they are the same in any order, and on a GPU.
namespace whorl::graph::detail {
enum class Arithmetic : std::uint8_t {
  plain,     ///< Shares are whole multiples of 2^-62.
  weighted,  ///< So is each product with a weight.
  wide,      ///< BinnedSum, for ranks that span more than that can hold.
};

/// Over all vertices, in units of 2^-61.
struct WalkSums {
  static constexpr double unit = 0x1p61;
  static constexpr double fine_unit = 0x1p24;

  WHORL_PORTABLE WalkSums& operator+=(const WalkSums& other) {
    change += other.change;
    dangling += other.dangling;
    dangling_fractions += other.dangling_fractions;
    return *this;
  }

  std::int64_t change = 0;
  std::int64_t dangling = 0;
  std::int64_t dangling_fractions = 0;
};

template <Arithmetic arithmetic>
struct Walk {
  static constexpr bool is_wide = arithmetic == Arithmetic::wide;
  static constexpr double unit = is_wide ? 1 : 0x1p62;
  using Share = std::conditional_t<arithmetic == Arithmetic::plain, std::uint64_t, double>;
  using Total = std::conditional_t<is_wide, BinnedSum, std::uint64_t>;

  [[nodiscard]] WHORL_PORTABLE static std::int64_t rounded(double value) {
    return static_cast<std::int64_t>(value + 0.5);  // NOLINT(bugprone-incorrect-roundings)
  }

  [[nodiscard]] WHORL_PORTABLE Total send(Slot slot, double weight) const {
    if constexpr (is_wide) {
      return BinnedSum{} += shares[slot] * (uses_weights ? weight : 1);
    } else if constexpr (arithmetic == Arithmetic::weighted) {
      return rounded(shares[slot] * weight);
    } else {
      return shares[slot];
    }
  }

  WHORL_PORTABLE void settle(Slot slot, double rank, WalkSums& sums) const {
    sums.change += rounded(std::abs(rank - ranks[slot]) * WalkSums::unit);
    ranks[slot] = rank;
    const double share = rank * unit * per_edge[slot];
    if constexpr (arithmetic == Arithmetic::plain) {
      next_shares[slot] = rounded(share);
    } else {
      next_shares[slot] = share;
    }
    const double lost = rank * WalkSums::unit;
    const std::int64_t is_dangling = per_edge[slot] > 0 ? 0 : 1;
    sums.dangling += is_dangling * rounded(lost);
    if constexpr (is_wide) {
      const double rest = (lost - static_cast<double>(rounded(lost))) * WalkSums::fine_unit;
      sums.dangling_fractions += is_dangling * static_cast<std::int64_t>(rest);
    }
  }

  WHORL_PORTABLE void update(Slot slot, const Total& total, WalkSums& sums) const {
    double arrived = 0;
    if constexpr (is_wide) {
      arrived = total.value();
    } else {
      arrived = static_cast<double>(static_cast<std::int64_t>(total)) * (1 / unit);
    }
    settle(slot, (starts != nullptr ? restart * starts[slot] : restart) + damping * arrived, sums);
  }

  const double* per_edge;  ///< One over a vertex's edges, or their weight. 0 if it has none.
  const double* starts;    ///< Each vertex's part of `restart`. Null: all of it.
  double* ranks;
  const Share* shares;
  Share* next_shares;
  bool uses_weights;
  double damping;
  double restart = 0;
};

/// What is fixed during a run. The arrays are by slot.
struct WalkSetup {
  const Graph& graph;
  std::span<const double> per_edge;
  std::span<const double> starts;
  bool is_personalized;
  bool uses_weights;
  double damping;
};

/// Takes the steps on one device. The sums are this rank's.
class Walker {
 public:
  virtual ~Walker() = default;
  /// The ranks must stay in place.
  [[nodiscard]] virtual WalkSums start_from(std::span<double> ranks) = 0;
  [[nodiscard]] virtual WalkSums advance(double restart) = 0;
  /// Brings those ranks up to date.
  virtual void fetch() {}
  [[nodiscard]] virtual Work work() const { return {}; }
};

template <template <Arithmetic> class OnDevice, class Device>
std::unique_ptr<Walker> make_walker(Device& device, const WalkSetup& setup, bool is_wide) {
  if (is_wide) return std::make_unique<OnDevice<Arithmetic::wide>>(device, setup);
  if (setup.uses_weights) return std::make_unique<OnDevice<Arithmetic::weighted>>(device, setup);
  return std::make_unique<OnDevice<Arithmetic::plain>>(device, setup);
}
}  // namespace whorl::graph::detail
