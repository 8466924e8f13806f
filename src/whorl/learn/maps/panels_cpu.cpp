#include "whorl/learn/maps/panels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/maps/panels_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::maps::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <std::size_t count, class Real>
HWY_INLINE void measure_some(MatrixView<const Real> rows, MatrixView<const Real> panels,
                             MatrixView<Real> out, bool is_squared) {
  const hn::CappedTag<Real, panel_width> tag;
  for (std::size_t point = 0; point < panels.rows() * panel_width; point += hn::Lanes(tag)) {
    const Real* const panel = &panels.row(point / panel_width)[point % panel_width];
    hn::Vec<decltype(tag)> sums[count];
    for (auto& sum : sums) sum = hn::Zero(tag);
    for (std::size_t column = 0; column < rows.columns(); ++column) {
      const auto values = hn::LoadU(tag, panel + column * panel_width);
      for (std::size_t row = 0; row < count; ++row) {
        const auto gap = hn::Sub(values, hn::Set(tag, rows.row(row)[column]));
        sums[row] = hn::MulAdd(gap, gap, sums[row]);
      }
    }
    for (std::size_t row = 0; row < count; ++row)
      hn::StoreU(is_squared ? sums[row] : hn::Sqrt(sums[row]), tag, &out.row(row)[point]);
  }
}

template <class Real>
HWY_INLINE void measure(MatrixView<const Real> rows, MatrixView<const Real> panels,
                        MatrixView<Real> out, bool is_squared) {
  std::size_t row = 0;
  for (; row + rows_at_once <= rows.rows(); row += rows_at_once)
    measure_some<rows_at_once>(rows.slice(row, rows_at_once), panels, out.slice(row, rows_at_once),
                               is_squared);
  for (; row < rows.rows(); ++row)
    measure_some<1>(rows.slice(row, 1), panels, out.slice(row, 1), is_squared);
}

void measure_floats(MatrixView<const float> rows, MatrixView<const float> panels,
                    MatrixView<float> out, bool is_squared) {
  measure(rows, panels, out, is_squared);
}
void measure_doubles(MatrixView<const double> rows, MatrixView<const double> panels,
                     MatrixView<double> out, bool is_squared) {
  measure(rows, panels, out, is_squared);
}
}  // namespace whorl::maps::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::maps {
HWY_EXPORT(measure_floats);
void measure(MatrixView<const float> rows, MatrixView<const float> panels, MatrixView<float> out,
             bool is_squared) {
  HWY_DYNAMIC_DISPATCH(measure_floats)(rows, panels, out, is_squared);
}

HWY_EXPORT(measure_doubles);
void measure(MatrixView<const double> rows, MatrixView<const double> panels, MatrixView<double> out,
             bool is_squared) {
  HWY_DYNAMIC_DISPATCH(measure_doubles)(rows, panels, out, is_squared);
}
}  // namespace whorl::maps
#endif
