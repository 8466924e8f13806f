#include "whorl/learn/maps/sample.hpp"

#include <fmt/format.h>

#include <set>

#include "whorl/core/random.hpp"
#include "whorl/precision/binned_sum.hpp"

namespace whorl::maps {
namespace {
constexpr double greatest_value = 1e100;

Range overlap(Range one, Range other) {
  const std::size_t begin = std::max(one.begin, other.begin);
  return {begin, std::max(begin, std::min(one.end, other.end))};
}

void check_values(Context& context, RealMatrixView rows, std::size_t first_row) {
  if (context.cluster().allreduce(rows.columns(), Min{}) !=
          context.cluster().allreduce(rows.columns(), Max{}) ||
      rows.columns() == 0)
    throw InputError("all ranks' rows must have the same columns, and at least one");
  context.for_ranges_or_stop(rows.rows(), rows.rows_per_task(), [&](Range range) {
    rows.visit([&](auto all) {
      const auto values = all.slice(range.begin, range.size()).values();
      const auto fault = std::ranges::find_if_not(
          values, [](double value) { return std::abs(value) <= greatest_value; });
      if (fault == values.end()) return;
      const auto at = static_cast<std::size_t>(fault - values.begin());
      throw InputError(fmt::format("row {}, column {}: {} is NaN, infinite or beyond ±1e100",
                                   first_row + range.begin + at / all.columns() + 1,
                                   at % all.columns() + 1, *fault));
    });
  });
}

/// For each column, the sample's mean of term(value, column).
template <class Term>
std::vector<double> means_of(Context& context, RealMatrixView rows, const Sample& sample,
                             const Term& term) {
  Matrix<BinnedSum> sums(context.threads().count(), rows.columns());
  context.threads().for_ranges(
      sample.own.size(), rows.rows_per_task(), [&](Range range, std::size_t thread) {
        rows.visit([&](auto all) {
          for (std::size_t at = range.begin; at < range.end; ++at) {
            const auto row = all.row(sample.own_row_at(sample.own.begin + at));
            for (std::size_t column = 0; column < row.size(); ++column)
              sums.row(thread)[column] += term(row[column], column);
          }
        });
      });
  for (std::size_t thread = 1; thread < sums.rows(); ++thread) {
    for (std::size_t column = 0; column < sums.columns(); ++column)
      sums.row(0)[column] += sums.row(thread)[column];
  }
  context.cluster().allreduce_each(sums.row(0), Sum{});
  std::vector<double> means;
  for (const BinnedSum& sum : sums.row(0))
    means.push_back(sum.value() / static_cast<double>(sample.size()));
  return means;
}
}  // namespace

template <class Real>
void Frame::apply(RealMatrixView rows, std::size_t row, std::span<Real> framed) const {
  bool is_near = true;
  rows.visit([&](auto all) {
    for (std::size_t column = 0; column < mean.size(); ++column) {
      const double value = (all.row(row)[column] - mean[column]) / scale;
      is_near &= std::abs(value) <= 1e12;
      framed[column] = static_cast<Real>(value);
    }
  });
  if (!is_near)
    throw InputError(
        "a row has a NaN, an infinity, or a value more than 1e12 deviations from those fitted");
}

bool Frame::is_sound() const {
  return scale > 0 && scale <= 2 * greatest_value && std::ranges::all_of(mean, [](double value) {
           return std::abs(value) <= 2 * greatest_value;
         });
}

Sample::Sample(Cluster& cluster, std::size_t own_rows, std::size_t wanted, std::uint64_t seed) {
  const auto [first, total] = cluster.place(own_rows);
  first_row = first;
  total_rows = total;
  own = {first, first + own_rows};
  if (wanted == 0 || wanted >= total) return;
  // Floyd's method.
  std::set<std::size_t> chosen;
  for (std::size_t last = total - wanted; last < total; ++last) {
    if (!chosen.insert(Random(seed).below(last + 1, 0, last)).second) chosen.insert(last);
  }
  rows_.assign(chosen.begin(), chosen.end());
  const auto place_of = [&](std::size_t row) {
    return static_cast<std::size_t>(std::ranges::lower_bound(rows_, row) - rows_.begin());
  };
  own = {place_of(own.begin), place_of(own.end)};
}

Frame frame_of(Context& context, RealMatrixView rows, const Sample& sample) {
  check_values(context, rows, sample.first_row);
  Frame frame{means_of(context, rows, sample, [](double value, std::size_t) { return value; })};
  double variance = 0;
  for (const double part : means_of(context, rows, sample, [&](double value, std::size_t column) {
         return (value - frame.mean[column]) * (value - frame.mean[column]);
       })) {
    variance += part / static_cast<double>(rows.columns());
  }
  if (variance > 0) frame.scale = std::sqrt(variance);
  return frame;
}

template <class Real>
Matrix<Real> fetch_rows(Context& context, RealMatrixView rows, const Sample& sample,
                        const Frame& frame, Range wanted) {
  Cluster& cluster = context.cluster();
  const auto fill = [&](Range places, MatrixView<Real> into) {
    context.threads().for_ranges(
        places.size(), rows.rows_per_task(), [&](Range range, std::size_t) {
          for (std::size_t at = range.begin; at < range.end; ++at)
            frame.apply(rows, sample.own_row_at(places.begin + at), into.row(at));
        });
  };
  const auto spans = cluster.allgather(std::array{sample.own, wanted});
  Matrix<Real> fetched(wanted.size(), rows.columns(), context.memory());
  const auto part_of = [&](Range places) {
    return fetched.view().slice(places.size() == 0 ? 0 : places.begin - wanted.begin,
                                places.size());
  };
  fill(overlap(sample.own, wanted), part_of(overlap(sample.own, wanted)));
  for (std::size_t step = 1; step < cluster.size(); ++step) {
    const std::size_t to = (cluster.rank() + step) % cluster.size();
    const std::size_t from = (cluster.rank() + cluster.size() - step) % cluster.size();
    const Range leaving = overlap(sample.own, spans[to][1]);
    Bytes bytes(leaving.size() * rows.columns() * sizeof(Real));
    fill(leaving, {reinterpret_cast<Real*>(bytes.data()), leaving.size(), rows.columns()});
    std::ranges::copy(
        cluster.shift(std::move(bytes), to, from),
        std::as_writable_bytes(part_of(overlap(spans[from][0], wanted)).values()).begin());
  }
  return fetched;
}

template void Frame::apply(RealMatrixView, std::size_t, std::span<float>) const;
template void Frame::apply(RealMatrixView, std::size_t, std::span<double>) const;
template Matrix<float> fetch_rows(Context&, RealMatrixView, const Sample&, const Frame&, Range);
template Matrix<double> fetch_rows(Context&, RealMatrixView, const Sample&, const Frame&, Range);
}  // namespace whorl::maps
