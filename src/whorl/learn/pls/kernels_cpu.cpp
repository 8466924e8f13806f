#include "whorl/learn/pls/kernels.hpp"

#include <array>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/pls/kernels_cpu.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace whorl::pls::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;
using Doubles = hn::ScalableTag<double>;
constexpr std::size_t lanes = hn::MaxLanes(Doubles{});

/// Does `vectors` of columns at once, as each sum waits for its last term. Unless it `minds_gaps`,
/// it starts over with care if it meets one.
template <std::size_t vectors, bool minds_gaps = false, class Tag>
HWY_INLINE bool center_columns(Tag tag, MatrixView<const double> rows, const Centering& centering,
                               MatrixView<double> centered, std::size_t first) {
  constexpr std::size_t step = hn::MaxLanes(Tag{});
  hn::Vec<Tag> shift[vectors];
  hn::Vec<Tag> sums[vectors];
  hn::Vec<Tag> least[vectors];
  hn::Vec<Tag> most[vectors];
  for (std::size_t part = 0; part < vectors; ++part) {
    shift[part] = hn::LoadU(tag, &centering.shift[first + part * step]);
    sums[part] = hn::LoadU(tag, centering.sums + first + part * step);
    least[part] = hn::LoadU(tag, centering.least + first + part * step);
    most[part] = hn::LoadU(tag, centering.most + first + part * step);
  }
  const std::span codes = centering.missing_values;
  auto any_gap = hn::FirstN(tag, 0);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    for (std::size_t part = 0; part < vectors; ++part) {
      const auto values = hn::LoadU(tag, &rows.row(row)[first + part * step]);
      auto shifted = hn::Sub(values, shift[part]);
      auto lower = hn::Min(least[part], values);
      auto higher = hn::Max(most[part], values);
      if constexpr (minds_gaps) {
        auto gaps = hn::IsNaN(values);
        for (const double code : codes) gaps = hn::Or(gaps, hn::Eq(values, hn::Set(tag, code)));
        shifted = hn::IfThenZeroElse(gaps, shifted);
        lower = hn::IfThenElse(gaps, least[part], lower);
        higher = hn::IfThenElse(gaps, most[part], higher);
        any_gap = hn::Or(any_gap, gaps);
      }
      hn::StoreU(shifted, tag, &centered.row(row)[first + part * step]);
      sums[part] = hn::Add(sums[part], shifted);
      least[part] = lower;
      most[part] = higher;
    }
  }
  if constexpr (!minds_gaps) {
    for (std::size_t part = 0; part < vectors; ++part) {
      any_gap = hn::Or(any_gap, hn::IsNaN(sums[part]));
      for (const double code : codes) {
        const auto value = hn::Set(tag, code);
        any_gap = hn::Or(any_gap, hn::And(hn::Le(least[part], value), hn::Le(value, most[part])));
      }
    }
    if (!hn::AllFalse(tag, any_gap))
      return center_columns<vectors, true>(tag, rows, centering, centered, first);
  }
  for (std::size_t part = 0; part < vectors; ++part) {
    hn::StoreU(sums[part], tag, centering.sums + first + part * step);
    hn::StoreU(least[part], tag, centering.least + first + part * step);
    hn::StoreU(most[part], tag, centering.most + first + part * step);
  }
  return !hn::AllFalse(tag, any_gap);
}

bool center(MatrixView<const double> rows, const Centering& centering,
            MatrixView<double> centered) {
  const std::size_t columns = centering.shift.size();
  bool has_gaps = false;
  std::size_t first = 0;
  for (; first + 2 * lanes <= columns; first += 2 * lanes) {
    has_gaps |= center_columns<2>(Doubles{}, rows, centering, centered, first);
  }
  for (; first + lanes <= columns; first += lanes) {
    has_gaps |= center_columns<1>(Doubles{}, rows, centering, centered, first);
  }
  for (; first < columns; ++first) {
    has_gaps |= center_columns<1>(hn::CappedTag<double, 1>{}, rows, centering, centered, first);
  }
  return has_gaps;
}

/// A matrix, from one of its cells on.
template <class T>
struct Corner {
  T* first;
  std::size_t down;
  std::size_t across = 1;
};

/// sums[i][j] += the sum over rows of left[row][i] × right[row][j], for 4 × some vectors of sums.
template <std::size_t vectors>
HWY_INLINE void add_tile(Corner<const double> left, Corner<const double> right, std::size_t rows,
                         Corner<double> sums) {
  const Doubles tag;
  hn::Vec<Doubles> tile[cell_group][vectors];
  for (std::size_t one = 0; one < cell_group; ++one) {
    for (std::size_t part = 0; part < vectors; ++part) {
      tile[one][part] = hn::LoadU(tag, sums.first + one * sums.down + part * lanes);
    }
  }
  for (std::size_t row = 0; row < rows; ++row) {
    hn::Vec<Doubles> terms[vectors];
    for (std::size_t part = 0; part < vectors; ++part) {
      terms[part] = hn::LoadU(tag, right.first + row * right.down + part * lanes);
    }
    for (std::size_t one = 0; one < cell_group; ++one) {
      const auto factor = hn::Set(tag, left.first[row * left.down + one * left.across]);
      for (std::size_t part = 0; part < vectors; ++part) {
        tile[one][part] = hn::MulAdd(factor, terms[part], tile[one][part]);
      }
    }
  }
  for (std::size_t one = 0; one < cell_group; ++one) {
    for (std::size_t part = 0; part < vectors; ++part) {
      hn::StoreU(tile[one][part], tag, sums.first + one * sums.down + part * lanes);
    }
  }
}

void add_cross_products(MatrixView<const double> centered, MatrixView<double> square) {
  const std::size_t vectors = divide_up(square.rows(), lanes);
  for (std::size_t done = 0, strip = 0; done < vectors; done += strip) {
    // A lone vector would wait for itself, so four go as two and two.
    strip = vectors - done == 4 ? 2 : 3;
    const Corner<const double> right{centered.data() + done * lanes, centered.columns()};
    for (std::size_t top = done * lanes / cell_group * cell_group; top < square.rows();
         top += cell_group) {
      const Corner<const double> left{centered.data() + top, centered.columns()};
      const Corner<double> sums{&square.row(top)[done * lanes], square.columns()};
      const std::size_t wanted = std::min(strip, divide_up(top + cell_group, lanes) - done);
      if (wanted == 3) add_tile<3>(left, right, centered.rows(), sums);
      if (wanted == 2) add_tile<2>(left, right, centered.rows(), sums);
      if (wanted == 1) add_tile<1>(left, right, centered.rows(), sums);
    }
  }
}

void draw_weights(const Draw& given, std::size_t tile, std::span<const std::uint64_t> numbers,
                  std::uint8_t* weights) {
  const Draw draw = given;
  const std::size_t first = tile * tile_samples;
  std::array<std::uint64_t, tile_samples> streams{};
  for (std::size_t lane = 0; lane < tile_samples; ++lane) streams[lane] = draw.stream(first + lane);
  if (draw.kind != Draw::Kind::bootstrap) {
    for (const std::uint64_t row : numbers) {
      for (std::size_t lane = 0; lane < tile_samples; ++lane)
        *weights++ = draw.weight(first + lane, streams[lane], row);
    }
    return;
  }
  // Draw::weight, in vectors. GCC would make branches of its comparisons.
  const hn::FixedTag<std::uint16_t, 8> tag;
  const hn::Rebind<std::uint8_t, decltype(tag)> bytes;
  for (const std::uint64_t row : numbers) {
    for (std::size_t lane = 0; lane < tile_samples; lane += 8, weights += 8) {
      const hn::FixedTag<std::uint64_t, 2> words;
      const auto bits =
          hn::BitCast(tag, hn::InterleaveLower(words, hn::Set(words, Draw::mix(streams[lane], row)),
                                               hn::Set(words, Draw::mix(streams[lane + 4], row))));
      auto times = hn::Set(tag, Draw::most_count);
      for (int fewer = 0; fewer < Draw::most_count; ++fewer) {
        times = hn::Add(
            times, hn::VecFromMask(tag, hn::Lt(bits, hn::Set(tag, Draw::poisson_limit(fewer)))));
      }
      hn::StoreU(hn::TruncateTo(bytes, times), bytes, weights);
    }
  }
}

void sum_cells(const WeightedRows& rows, std::span<double> sums) {
  const std::size_t width = rows.values.columns();
  Matrix<double> places(width + cell_group, piece_rows);
  alignas(64) double weights[piece_rows * tile_samples];
  alignas(64) double products[cell_group][piece_rows];
  std::ranges::fill(sums, 0);
  for (std::size_t done = 0; done < rows.values.rows(); done += piece_rows) {
    const std::size_t count = std::min(piece_rows, rows.values.rows() - done);
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t place = 0; place < width; ++place)
        places.row(place)[row] = rows.values.row(done + row)[place];
    }
    for (std::size_t at = 0; at < count * tile_samples; ++at)
      weights[at] = rows.weights[done * tile_samples + at];
    std::size_t one = 0;
    std::size_t other = 0;
    for (std::size_t first = 0; first < sums.size(); first += cell_group * tile_samples) {
      for (double* const product : products) {
        const double* const left = places.row(one).data();
        const double* const right = places.row(other).data();
        for (std::size_t row = 0; row < piece_rows; row += lanes) {
          hn::Store(hn::Mul(hn::Load(Doubles{}, left + row), hn::Load(Doubles{}, right + row)),
                    Doubles{}, product + row);
        }
        if (other++ == one) other = 0, ++one;
      }
      for (std::size_t lane = 0; lane < tile_samples; lane += 3 * lanes) {
        add_tile<3>({products[0], 1, piece_rows}, {weights + lane, tile_samples}, count,
                    {&sums[first + lane], tile_samples});
      }
    }
  }
}

void sum_products(const WeightedRows& rows, std::span<const std::size_t> factors,
                  const double* forms, std::span<double> sums) {
  using Lanes = std::array<double, tile_samples>;
  const std::size_t width = rows.values.columns();
  std::vector<Lanes> products(factors.size());
  std::ranges::fill(sums, 0);
  for (std::size_t row = 0; row < rows.values.rows(); ++row) {
    const std::span values = rows.values.row(row);
    const double* form = forms;
    for (std::size_t product = 0; product < factors.size(); ++product) {
      products[product].fill(1);
      for (std::size_t factor = 0; factor < factors[product]; ++factor) {
        Lanes scores{};
        for (const double value : values) {
          for (double& score : scores) score += value * *form++;
        }
        for (std::size_t lane = 0; lane < tile_samples; ++lane)
          products[product][lane] *= scores[lane];
      }
    }
    double* sum = sums.data();
    for (Lanes weighted : products) {
      for (std::size_t lane = 0; lane < tile_samples; ++lane)
        weighted[lane] *= rows.weights[row * tile_samples + lane];
      for (std::size_t place = 0; place < width; ++place) {
        const double value = values[place];
        for (const double term : weighted) *sum++ += term * value;
      }
      for (const Lanes& others : products) {
        for (std::size_t lane = 0; lane < tile_samples; ++lane)
          *sum++ += weighted[lane] * others[lane];
      }
    }
  }
}
}  // namespace whorl::pls::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::pls {
HWY_EXPORT(center);
bool center(MatrixView<const double> rows, const Centering& centering,
            MatrixView<double> centered) {
  return HWY_DYNAMIC_DISPATCH(center)(rows, centering, centered);
}

HWY_EXPORT(add_cross_products);
void add_cross_products(MatrixView<const double> centered, MatrixView<double> square) {
  HWY_DYNAMIC_DISPATCH(add_cross_products)(centered, square);
}

HWY_EXPORT(draw_weights);
void draw_weights(const Draw& draw, std::size_t tile, std::span<const std::uint64_t> numbers,
                  std::uint8_t* weights) {
  HWY_DYNAMIC_DISPATCH(draw_weights)(draw, tile, numbers, weights);
}

HWY_EXPORT(sum_cells);
void sum_cells(const WeightedRows& rows, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(sum_cells)(rows, sums);
}

HWY_EXPORT(sum_products);
void sum_products(const WeightedRows& rows, std::span<const std::size_t> factors,
                  const double* forms, std::span<double> sums) {
  HWY_DYNAMIC_DISPATCH(sum_products)(rows, factors, forms, sums);
}
}  // namespace whorl::pls
#endif
