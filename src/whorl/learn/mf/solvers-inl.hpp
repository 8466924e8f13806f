// The two ways to solve for one row in ALS. Included once per instruction set.
#if defined(WHORL_MF_SOLVERS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WHORL_MF_SOLVERS_INL
#undef WHORL_MF_SOLVERS_INL
#else
#define WHORL_MF_SOLVERS_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <array>
#include <cmath>

#include "whorl/learn/mf/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::mf::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, row_unit>;
using Vector = hn::Vec<Floats>;
constexpr std::size_t lanes = hn::MaxLanes(Floats{});
constexpr std::size_t panel_rows = 32;
constexpr std::size_t tile_rows = 8;

HWY_INLINE Vector all(float value) { return hn::Set(Floats{}, value); }
HWY_INLINE Vector load(const float* from) { return hn::LoadU(Floats{}, from); }
HWY_INLINE void store(Vector values, float* to) { hn::StoreU(values, Floats{}, to); }
HWY_INLINE float sum_of(Vector values) { return hn::GetLane(hn::SumOfLanes(Floats{}, values)); }
HWY_INLINE Vector flushed(Vector values) {
  return hn::IfThenZeroElse(hn::Lt(hn::Abs(values), all(negligible)), values);
}

HWY_INLINE void prefetch(const float* row, std::size_t width) {
  for (std::size_t at = 0; at < width; at += row_unit) hwy::Prefetch(row + at);
}

HWY_INLINE float dot(const float* one, const float* other, std::size_t width) {
  Vector sum = all(0);
  for (std::size_t at = 0; at < width; at += lanes)
    sum = hn::MulAdd(load(one + at), load(other + at), sum);
  return sum_of(sum);
}

/// sums += leftᵀ right, or just the vectors of it that reach the upper triangle.
HWY_INLINE void add_products(MatrixView<const float> left, MatrixView<const float> right,
                             MatrixView<float> sums, bool is_upper) {
  for (std::size_t top = 0; top < sums.rows(); top += tile_rows) {
    for (std::size_t at = is_upper ? top / lanes * lanes : 0; at < sums.columns(); at += lanes) {
      Vector tile[tile_rows];
      for (Vector& row : tile) row = all(0);
      for (std::size_t term = 0; term < left.rows(); ++term) {
        const Vector values = load(&right.row(term)[at]);
        for (std::size_t row = 0; row < tile_rows; ++row)
          tile[row] = hn::MulAdd(all(left.row(term)[top + row]), values, tile[row]);
      }
      for (std::size_t row = 0; row < tile_rows; ++row)
        store(hn::Add(tile[row], load(&sums.row(top + row)[at])), &sums.row(top + row)[at]);
    }
  }
}

/// Forms the normal equations, with their right side as one more column, and factors them as
/// Uᵀ D⁻¹ U. That needs no square roots, and takes the right side along.
class Cholesky {
 public:
  explicit Cholesky(const Half& half)
      : half_(half),
        unknowns_(half.columns.rank + (half.columns.has_bias() ? 1 : 0)),
        stride_(round_up(unknowns_ + 1, row_unit)),
        system_(round_up(unknowns_, tile_rows), stride_),
        plain_(panel_rows, stride_),
        scaled_(half.columns.has_bias() ? 0 : panel_rows, stride_),
        floors_(stride_),
        inverses_(stride_),
        solution_(stride_) {}

  HWY_INLINE void solve(std::span<const Link> links, float* row) {
    std::ranges::fill(system_.values(), 0);
    for (std::size_t at = 0; half_.gram != nullptr && at < unknowns_; ++at)
      std::copy_n(half_.gram + at * half_.width, half_.width, system_.row(at).begin());
    for (std::size_t first = 0; first < links.size(); first += panel_rows)
      add_panel(links.subspan(first));
    const float ridge = half_.ridge(links.size());
    for (std::size_t at = 0; at < unknowns_; ++at)
      floors_[at] = 1e-6F * (system_.row(at)[at] += ridge) + negligible;
    factor();
    std::copy_n(solution_.begin(), half_.columns.rank, row);
    if (half_.columns.has_bias()) row[half_.columns.bias] = solution_[half_.columns.rank];
  }

 private:
  HWY_INLINE void add_panel(std::span<const Link> rest) {
    const std::size_t rows = std::min(panel_rows, rest.size());
    const bool has_bias = half_.columns.has_bias();
    for (std::size_t row = 0; row < rows; ++row) {
      prefetch(half_.partners + rest[std::min(row + 8, rest.size() - 1)].partner * half_.width,
               half_.width);
      const float* const partner = half_.partners + rest[row].partner * half_.width;
      float* const plain = plain_.row(row).data();
      for (std::size_t at = 0; at < half_.width; at += lanes) store(load(partner + at), plain + at);
      if (has_bias) {
        plain[unknowns_ - 1] = 1;
        plain[unknowns_] = rest[row].value - partner[half_.columns.one];
        continue;
      }
      for (std::size_t at = 0; at < half_.width; at += lanes)
        store(hn::Mul(all(half_.gain(rest[row].value)), load(partner + at)), &scaled_.row(row)[at]);
      scaled_.row(row)[unknowns_] = half_.goal(rest[row].value);
    }
    add_products(plain_.view().slice(0, rows), (has_bias ? plain_ : scaled_).view().slice(0, rows),
                 system_.view(),
                 /*is_upper=*/true);
  }

  HWY_INLINE void factor() {
    for (std::size_t pivot = 0; pivot < unknowns_; ++pivot) {
      const float* const above = system_.row(pivot).data();
      // An unknown that the others already explain stays 0.
      const float inverse = inverses_[pivot] = above[pivot] > floors_[pivot] ? 1 / above[pivot] : 0;
      for (std::size_t at = (pivot + 1) / lanes * lanes; at < stride_; at += lanes) {
        const Vector scaled = hn::Mul(load(above + at), all(inverse));
        for (std::size_t row = pivot + 1; row < std::min(unknowns_, at + lanes); ++row) {
          float* const below = &system_.row(row)[at];
          store(hn::NegMulAdd(all(above[row]), scaled, load(below)), below);
        }
      }
    }
    for (std::size_t pivot = unknowns_; pivot-- > 0;) {
      const std::span<const float> row = system_.row(pivot);
      float rest = row[unknowns_];
      for (std::size_t at = unknowns_; --at > pivot;) rest -= row[at] * solution_[at];
      solution_[pivot] = rest * inverses_[pivot];
    }
  }

  const Half& half_;
  std::size_t unknowns_;
  std::size_t stride_;
  Matrix<float> system_;
  Matrix<float> plain_;
  Matrix<float> scaled_;
  Buffer<float> floors_;
  Buffer<float> inverses_;
  Buffer<float> solution_;
};

/// Never forms a row's matrix: a product with it is a pass over the partners, four at a time.
class ConjugateGradients {
 public:
  explicit ConjugateGradients(const Half& half)
      : half_(half), width_(half.width), vectors_(3, width_) {}

  HWY_INLINE void solve(std::span<const Link> links, float* row) {
    float* const residual = vectors_.row(0).data();
    float* const direction = vectors_.row(1).data();
    float* const image = vectors_.row(2).data();
    multiply<true>(links, row, image);
    for (std::size_t at = 0; at < width_; at += lanes) {
      store(hn::Neg(load(image + at)), residual + at);
      store(hn::Neg(load(image + at)), direction + at);
    }
    float norm = dot(residual, residual, width_);
    for (int step = 0; step < Half::cg_steps && norm > negligible * negligible; ++step) {
      multiply<false>(links, direction, image);
      const float curvature = dot(direction, image, width_);
      if (!(curvature > 0)) break;
      const Vector length = all(norm / curvature);
      for (std::size_t at = 0; at < width_; at += lanes) {
        store(hn::MulAdd(length, load(direction + at), load(row + at)), row + at);
        store(hn::NegMulAdd(length, load(image + at), load(residual + at)), residual + at);
      }
      const float before = std::exchange(norm, dot(residual, residual, width_));
      for (std::size_t at = 0; at < width_; at += lanes)
        store(hn::MulAdd(all(norm / before), load(direction + at), load(residual + at)),
              direction + at);
    }
  }

 private:
  using Four = std::array<const float*, 4>;

  HWY_INLINE void add_four(const Four& rows, const Vector (&factors)[4], float* sum) const {
    for (std::size_t at = 0; at < width_; at += lanes) {
      const Vector first =
          hn::MulAdd(factors[0], load(rows[0] + at), hn::Mul(factors[1], load(rows[1] + at)));
      const Vector second =
          hn::MulAdd(factors[2], load(rows[2] + at), hn::Mul(factors[3], load(rows[3] + at)));
      store(hn::Add(load(sum + at), hn::Add(first, second)), sum + at);
    }
  }

  /// The row's matrix times `vector`; and if `is_first`, less its right side.
  template <bool is_first>
  HWY_INLINE void multiply(std::span<const Link> links, const float* vector, float* image) const {
    const Vector ridge = all(half_.ridge(links.size()));
    for (std::size_t at = 0; at < width_; at += lanes)
      store(hn::Mul(ridge, load(vector + at)), image + at);
    for (std::size_t top = 0; half_.gram != nullptr && top < half_.columns.rank; top += 4) {
      const float* const rows = half_.gram + top * width_;
      add_four({rows, rows + width_, rows + 2 * width_, rows + 3 * width_},
               {all(vector[top]), all(vector[top + 1]), all(vector[top + 2]), all(vector[top + 3])},
               image);
    }
    const auto link_at = [&](std::size_t index) {
      return links[std::min(index, links.size() - 1)];
    };
    for (std::size_t first = 0; first < links.size(); first += 4) {
      Four rows{};
      Vector factors[4];
      for (std::size_t one = 0; one < 4; ++one) {
        rows[one] = half_.partners + link_at(first + one).partner * width_;
        factors[one] = all(0);
        if (is_first || links.size() > 256)
          prefetch(half_.partners + link_at(first + one + 8).partner * width_, width_);
      }
      for (std::size_t at = 0; at < width_; at += lanes) {
        for (std::size_t one = 0; one < 4; ++one)
          factors[one] = hn::MulAdd(load(rows[one] + at), load(vector + at), factors[one]);
      }
      for (std::size_t one = 0; one < 4; ++one) {
        const float value = link_at(first + one).value;
        const float factor =
            half_.gain(value) * sum_of(factors[one]) - (is_first ? half_.goal(value) : 0);
        factors[one] = all(first + one < links.size() ? factor : 0);
      }
      add_four(rows, factors, image);
    }
    if (half_.columns.has_bias()) image[half_.columns.one] = 0;
  }

  const Half half_;
  std::size_t width_;
  Matrix<float> vectors_;
};
}  // namespace whorl::mf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif
