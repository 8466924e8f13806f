#include "whorl/learn/mds/pass.hpp"

#include "whorl/learn/maps/panels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/mds/pass_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::mds::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// One point's pairs with a run of others. `fixed` is the dimensions, or 0 for any number.
template <class Real, std::size_t fixed, Job job>
class RowPass {
 public:
  using Tag = hn::CappedTag<Real, maps::panel_width>;
  using Vector = hn::Vec<Tag>;

  /// `own_sums` and `other_sums` have rows of `stride`; the second may be null. Returns the stress.
  static HWY_INLINE Real run(const Pass<Real> pass, const Real* point, const Real* distances,
                             const Real* weights, Range others, Real* own_sums,
                             Real* HWY_RESTRICT other_sums, std::size_t stride) {
    const Tag tag;
    const std::size_t dims = fixed > 0 ? fixed : pass.dims;
    Vector own[room];
    Vector sums[room];
    for (std::size_t dim = 0; dim < dims; ++dim) {
      own[dim] = hn::Set(tag, point[dim]);
      sums[dim] = hn::Zero(tag);
    }
    Vector stress = hn::Zero(tag);
    for (std::size_t at = others.begin; at < others.end; at += hn::Lanes(tag)) {
      const Vector distance = hn::LoadU(tag, distances + at);
      Vector factor = hn::IfThenZeroElse(hn::Lt(distance, hn::Zero(tag)),
                                         weight_of(pass, distance, weights, at));
      Vector gaps[room];
      Vector square = hn::Set(tag, 1e-30F);
      for (std::size_t dim = 0; dim < dims; ++dim) {
        gaps[dim] = job == Job::degrees
                        ? hn::Set(tag, 1)
                        : hn::Sub(own[dim], hn::LoadU(tag, pass.values + dim * pass.stride + at));
        square = hn::MulAdd(gaps[dim], gaps[dim], square);
      }
      if constexpr (job == Job::forces) {
        const Vector inverse = inverse_root(square);
        const Vector error = hn::NegMulAdd(
            square, inverse, hn::Max(hn::Sub(distance, hn::Set(tag, pass.shift)), hn::Zero(tag)));
        factor = hn::Mul(factor, error);
        stress = hn::MulAdd(factor, error, stress);
        factor = hn::Mul(factor, inverse);
      }
      for (std::size_t dim = 0; dim < dims; ++dim) {
        sums[dim] = hn::MulAdd(factor, gaps[dim], sums[dim]);
        if (other_sums == nullptr) continue;
        Real* const other = other_sums + dim * stride + at;
        hn::StoreU(job == Job::degrees ? hn::Add(factor, hn::LoadU(tag, other))
                                       : hn::NegMulAdd(factor, gaps[dim], hn::LoadU(tag, other)),
                   tag, other);
      }
    }
    for (std::size_t dim = 0; dim < dims; ++dim)
      own_sums[dim * stride] = hn::GetLane(hn::SumOfLanes(tag, sums[dim]));
    return hn::GetLane(hn::SumOfLanes(tag, stress));
  }

 private:
  static constexpr std::size_t room = fixed > 0 ? fixed : max_dims;

  static HWY_INLINE Vector weight_of(const Pass<Real>& pass, Vector distance, const Real* given,
                                     std::size_t at) {
    const Tag tag;
    if (HWY_LIKELY(pass.weighting == Weighting::equal)) return hn::Set(tag, 1);
    if (given != nullptr && pass.weighting == Weighting::given) return hn::LoadU(tag, given + at);
    if (pass.weighting == Weighting::sammon)
      return hn::Div(hn::Set(tag, 1), hn::Max(distance, hn::Set(tag, pass.least)));
    return hn::MulSub(distance, distance, hn::Set(tag, pass.shift));
  }

  static HWY_INLINE Vector inverse_root(Vector square) {
    const Tag tag;
    if constexpr (std::is_same_v<Real, double>) {
      return hn::Div(hn::Set(tag, 1), hn::Sqrt(square));
    } else {
      Vector inverse = hn::ApproximateReciprocalSqrt(square);
      // Arm's estimate has fewer bits, and takes a second step of Newton's method.
      for (int step = 0; step <= HWY_ARCH_ARM; ++step) {
        const Vector miss = hn::NegMulAdd(hn::Mul(square, inverse), inverse, hn::Set(tag, 1));
        inverse = hn::MulAdd(hn::Mul(inverse, hn::Set(tag, 0.5F)), miss, inverse);
      }
      return inverse;
    }
  }
};

template <class Real, std::size_t fixed, Job job>
HWY_NOINLINE double pass_rows(Pass<Real> pass, const Tile<Real>& tile, Real* sums) {
  constexpr std::size_t side = Tile<Real>::side;
  std::fill_n(sums, 2 * pass.dims * side, 0);
  const Real* const values = std::exchange(pass.values, pass.values + tile.columns.begin);
  double stress = 0;
  for (std::size_t row = 0; row < tile.rows.size(); ++row) {
    Real point[max_dims];
    for (std::size_t dim = 0; dim < pass.dims; ++dim)
      point[dim] = values[dim * pass.stride + tile.rows.begin + row];
    const std::size_t first =
        tile.rows == tile.columns ? row / maps::panel_width * maps::panel_width : 0;
    stress += RowPass<Real, fixed, job>::run(
        pass, point, tile.distances + row * side,
        tile.weights == nullptr ? nullptr : tile.weights + row * side, {first, tile.columns.size()},
        sums + row, sums + pass.dims * side, side);
  }
  return stress;
}

template <Job job, class Real>
HWY_INLINE double pass_in_dims(const Pass<Real>& pass, const Tile<Real>& tile, Real* sums) {
  // Doubles are for few points.
  if constexpr (std::is_same_v<Real, float>) {
    if (pass.dims == 2) return pass_rows<Real, 2, job>(pass, tile, sums);
    if (pass.dims == 3) return pass_rows<Real, 3, job>(pass, tile, sums);
  }
  return pass_rows<Real, 0, job>(pass, tile, sums);
}

template <class Real>
HWY_INLINE double do_job(const Pass<Real>& pass, const Tile<Real>& tile, Real* sums) {
  if (pass.job == Job::forces) return pass_in_dims<Job::forces>(pass, tile, sums);
  if (pass.job == Job::product) return pass_in_dims<Job::product>(pass, tile, sums);
  return pass_rows<Real, 1, Job::degrees>(pass, tile, sums);
}

double pass_over_floats(const Pass<float>& pass, const Tile<float>& tile, float* sums) {
  return do_job(pass, tile, sums);
}
double pass_over_doubles(const Pass<double>& pass, const Tile<double>& tile, double* sums) {
  return do_job(pass, tile, sums);
}

template <std::size_t fixed>
HWY_INLINE float forces_in_dims(const Pass<float>& pass, const float* point, const float* distances,
                                std::size_t count, float* forces) {
  return RowPass<float, fixed, Job::forces>::run(pass, point, distances, nullptr, {0, count},
                                                 forces, nullptr, 1);
}

float forces_on(const Pass<float>& pass, const float* point, const float* distances,
                std::size_t count, float* forces) {
  if (pass.dims == 2) return forces_in_dims<2>(pass, point, distances, count, forces);
  if (pass.dims == 3) return forces_in_dims<3>(pass, point, distances, count, forces);
  return forces_in_dims<0>(pass, point, distances, count, forces);
}

Nearest nearest_of(std::span<const float> distances) {
  const hn::CappedTag<float, maps::panel_width> tag;
  auto least = hn::Set(tag, HUGE_VALF);
  Nearest nearest;
  for (std::size_t at = 0; at < distances.size(); at += hn::Lanes(tag)) {
    const auto some = hn::LoadU(tag, &distances[at]);
    const auto is_known = hn::Ge(some, hn::Zero(tag));
    least = hn::Min(least, hn::IfThenElse(is_known, some, hn::Set(tag, HUGE_VALF)));
    nearest.known += hn::CountTrue(tag, is_known);
  }
  least = hn::MinOfLanes(tag, least);
  for (std::size_t at = 0; at < distances.size(); at += hn::Lanes(tag)) {
    const auto lane = hn::FindFirstTrue(tag, hn::Eq(hn::LoadU(tag, &distances[at]), least));
    if (lane >= 0) return {at + lane, nearest.known};
  }
  return nearest;
}
}  // namespace whorl::mds::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::mds {
HWY_EXPORT(pass_over_floats);
double pass_over(const Pass<float>& pass, const Tile<float>& tile, float* sums) {
  return HWY_DYNAMIC_DISPATCH(pass_over_floats)(pass, tile, sums);
}

HWY_EXPORT(pass_over_doubles);
double pass_over(const Pass<double>& pass, const Tile<double>& tile, double* sums) {
  return HWY_DYNAMIC_DISPATCH(pass_over_doubles)(pass, tile, sums);
}

HWY_EXPORT(nearest_of);
Nearest nearest_of(std::span<const float> distances) {
  return HWY_DYNAMIC_DISPATCH(nearest_of)(distances);
}

HWY_EXPORT(forces_on);
float forces_on(const Pass<float>& pass, const float* point, const float* distances,
                std::size_t count, float* forces) {
  return HWY_DYNAMIC_DISPATCH(forces_on)(pass, point, distances, count, forces);
}
}  // namespace whorl::mds
#endif
