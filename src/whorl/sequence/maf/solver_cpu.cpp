#include "whorl/sequence/maf/solver.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/sequence/maf/solver_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

// The compiler makes vectors of these loops, as their lanes need nothing of each other.
HWY_BEFORE_NAMESPACE();
namespace whorl::maf::HWY_NAMESPACE {
struct Team {
  template <class Sum>
  [[nodiscard]] HWY_NOINLINE Sum total(double frequency) const {
    const auto [first_start, second_start] = Sum();
    std::array<double, lanes> firsts;   // NOLINT(*-member-init)
    std::array<double, lanes> seconds;  // NOLINT(*-member-init)
    firsts.fill(first_start);
    seconds.fill(second_start);
    const auto add = [&](std::size_t lane, const Sum& other) HWY_ATTR {
      const auto [first, second] = Sum{firsts[lane], seconds[lane]}.with(other);
      firsts[lane] = first;
      seconds[lane] = second;
    };
    if constexpr (std::is_same_v<Sum, Slopes>) {
      for (std::size_t at = 0; at < people; at += lanes) {
        for (std::size_t lane = 0; lane < lanes; ++lane)
          add(lane, Sum::of(none[at + lane], one[at + lane], two[at + lane], frequency));
      }
    } else {
      // No factor is below edge², and scaling is exact, so it can wait for eight of them.
      for (std::size_t at = 0; at < people;) {
        for (const std::size_t end = std::min(at + 8 * lanes, people); at < end; at += lanes) {
          for (std::size_t lane = 0; lane < lanes; ++lane)
            firsts[lane] *=
                Sum::of(none[at + lane], one[at + lane], two[at + lane], frequency).value;
        }
        for (std::size_t lane = 0; lane < lanes; ++lane) add(lane, {});
      }
    }
    for (std::size_t distance = lanes / 2; distance > 0; distance /= 2) {
      for (std::size_t lane = 0; lane < distance; ++lane)
        add(lane, {firsts[lane + distance], seconds[lane + distance]});
    }
    return {firsts[0], seconds[0]};
  }

  const double* none;
  const double* one;
  const double* two;
  std::size_t people;
};

void solve(const Batch& batch, std::span<Peak> peaks) {
  for (std::size_t at = 0; at < peaks.size(); ++at) {
    const Site& site = batch.sites[at];
    const auto& [none, one, two] = batch.columns;
    peaks[at] =
        find_peak(Team{&none[site.first], &one[site.first], &two[site.first], site.people}, site);
  }
}

void multiply(std::span<const double> from, const std::array<double, 3>& factor,
              double* HWY_RESTRICT to) {
  const auto [none, one, two] = factor;
  const double* const terms = from.data() - 2;
  for (std::size_t at = 0; at < from.size() + 2; ++at)
    to[at] = two * terms[at] + one * terms[at + 1] + none * terms[at + 2];
}

Product add_weights(std::span<const float> bands, const double* shares,
                    double* HWY_RESTRICT weights) {
  Product all;
  while (!bands.empty()) {
    const auto first = static_cast<std::size_t>(bands[0]);
    const std::span band = bands.subspan(2, static_cast<std::size_t>(bands[1]));
    bands = bands.subspan(2 + band.size());
    std::array<double, 8> parts{1e-100};
    std::size_t at = 0;
    for (; at + parts.size() <= band.size(); at += parts.size()) {
      for (std::size_t part = 0; part < parts.size(); ++part)
        parts[part] += shares[first + at + part] * band[at + part];
    }
    double likelihood = ((parts[0] + parts[4]) + (parts[1] + parts[5])) +
                        ((parts[2] + parts[6]) + (parts[3] + parts[7]));
    for (; at < band.size(); ++at) likelihood += shares[first + at] * band[at];
    const double inverse = 1 / likelihood;
    for (at = 0; at < band.size(); ++at) weights[first + at] += band[at] * inverse;
    all = all.with({likelihood, 0});
  }
  return all;
}
}  // namespace whorl::maf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::maf {
HWY_EXPORT(solve);
Solver make_solver(Gpu* gpu) {
  if (gpu != nullptr) return make_gpu_solver(*gpu);
  return {
      [](const Batch& batch, std::span<Peak> peaks) { HWY_DYNAMIC_DISPATCH(solve)(batch, peaks); },
      4096};
}

HWY_EXPORT(add_weights);
Product add_weights(std::span<const float> bands, const double* shares, double* weights) {
  return HWY_DYNAMIC_DISPATCH(add_weights)(bands, shares, weights);
}

HWY_EXPORT(multiply);
void multiply(std::span<const double> from, const std::array<double, 3>& factor, double* to) {
  HWY_DYNAMIC_DISPATCH(multiply)(from, factor, to);
}
}  // namespace whorl::maf
#endif
