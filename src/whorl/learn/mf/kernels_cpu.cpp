#include "whorl/learn/mf/kernels.hpp"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "whorl/learn/mf/kernels_cpu.cpp"
#include <hwy/foreach_target.h>

#include "whorl/learn/mf/solvers-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace whorl::mf::HWY_NAMESPACE {
template <class Solver>
HWY_INLINE void solve_each(const Half& half, const SparseRows<Link>& links, std::size_t first,
                           MatrixView<float> rows) {
  Solver solver(half);
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    float* const values = rows.row(row).data();
    if (links.row(first + row).empty()) continue;
    solver.solve(links.row(first + row), values);
    for (std::size_t at = 0; at < half.width; at += lanes)
      store(flushed(load(values + at)), values + at);
  }
}

void solve_rows(const Half& half, const SparseRows<Link>& links, std::size_t first,
                MatrixView<float> rows) {
  if (half.is_exact) {
    solve_each<Cholesky>(half, links, first, rows);
  } else {
    solve_each<ConjugateGradients>(half, links, first, rows);
  }
}

void add_gram(MatrixView<const float> rows, MatrixView<float> gram) {
  for (std::size_t first = 0; first < rows.rows(); first += panel_rows) {
    const auto panel = rows.slice(first, std::min(panel_rows, rows.rows() - first));
    add_products(panel, panel, gram, /*is_upper=*/false);
  }
}

float product(std::span<const float> one, std::span<const float> other) {
  return dot(one.data(), other.data(), one.size());
}

double descend(const Descent& descent, std::span<const Sample> samples, MatrixView<float> users,
               MatrixView<float> items) {
  constexpr std::size_t samples_ahead = 4;
  const std::size_t rank = descent.rank;
  const std::size_t width = users.columns();
  // 1 in each column that a user, and then an item, is free to change.
  Matrix<float> free(2, width);
  std::fill_n(free.row(0).begin(), rank, 1);
  std::fill_n(free.row(1).begin(), rank, 1);
  free.row(0)[Columns::of_users(rank).bias] = free.row(1)[Columns::of_items(rank).bias] = 1;
  const float per_unknown = 1 / static_cast<float>(rank + 1);
  double squares = 0;
  for (std::size_t index = 0; index < samples.size(); ++index) {
    const Sample coming = samples[std::min(index + samples_ahead, samples.size() - 1)];
    prefetch(users.row(coming.local_row).data(), width);
    prefetch(items.row(coming.shared_row).data(), width);
    float* const user = users.row(samples[index].local_row).data();
    float* const item = items.row(samples[index].shared_row).data();
    const float error = samples[index].value - dot(user, item, width);
    squares += static_cast<double>(error) * error;
    const auto slope = [&](const float* own, const float* other, std::size_t side,
                           std::size_t at) HWY_ATTR {
      const Vector pull = hn::Mul(all(error), load(other + at));
      return hn::Mul(load(&free.row(side)[at]),
                     hn::NegMulAdd(load(&descent.penalties[at]), load(own + at), pull));
    };
    Vector user_slopes = all(0);
    Vector item_slopes = all(0);
    for (std::size_t at = 0; at < width; at += lanes) {
      user_slopes = hn::MulAdd(slope(user, item, 0, at), slope(user, item, 0, at), user_slopes);
      item_slopes = hn::MulAdd(slope(item, user, 1, at), slope(item, user, 1, at), item_slopes);
    }
    // With this step's own gradient in the sum, no outlier can throw a row far.
    const float user_sum = user[rank + 2] + sum_of(user_slopes) * per_unknown + negligible;
    const float item_sum = item[rank + 3] + sum_of(item_slopes) * per_unknown + negligible;
    const Vector user_rate = all(descent.rate / std::sqrt(1 + user_sum));
    const Vector item_rate = all(descent.rate / std::sqrt(1 + item_sum));
    for (std::size_t at = 0; at < width; at += lanes) {
      const Vector moved = hn::MulAdd(user_rate, slope(user, item, 0, at), load(user + at));
      store(flushed(hn::MulAdd(item_rate, slope(item, user, 1, at), load(item + at))), item + at);
      store(flushed(moved), user + at);
    }
    user[rank + 2] = user_sum;
    item[rank + 3] = item_sum;
  }
  return squares;
}

void score_panels(MatrixView<const float> users, MatrixView<const float> panels,
                  MatrixView<float> scores) {
  for (std::size_t item = 0; item < panels.rows() * row_unit; item += lanes) {
    const float* const panel = &panels.row(item / row_unit)[item % row_unit];
    Vector sums[users_at_once];
    for (Vector& sum : sums) sum = all(0);
    for (std::size_t column = 0; column < users.columns(); ++column) {
      const Vector values = load(panel + column * row_unit);
      for (std::size_t user = 0; user < users_at_once; ++user)
        sums[user] = hn::MulAdd(all(users.row(user)[column]), values, sums[user]);
    }
    for (std::size_t user = 0; user < users_at_once; ++user)
      store(sums[user], &scores.row(user)[item]);
  }
}
}  // namespace whorl::mf::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace whorl::mf {
HWY_EXPORT(solve_rows);
void solve_rows(const Half& half, const SparseRows<Link>& links, std::size_t first,
                MatrixView<float> rows) {
  HWY_DYNAMIC_DISPATCH(solve_rows)(half, links, first, rows);
}

HWY_EXPORT(add_gram);
void add_gram(MatrixView<const float> rows, MatrixView<float> gram) {
  HWY_DYNAMIC_DISPATCH(add_gram)(rows, gram);
}

HWY_EXPORT(product);
float product(std::span<const float> one, std::span<const float> other) {
  return HWY_DYNAMIC_DISPATCH(product)(one, other);
}

HWY_EXPORT(descend);
double descend(const Descent& descent, std::span<const Sample> samples, MatrixView<float> users,
               MatrixView<float> items) {
  return HWY_DYNAMIC_DISPATCH(descend)(descent, samples, users, items);
}

HWY_EXPORT(score_panels);
void score_panels(MatrixView<const float> users, MatrixView<const float> panels,
                  MatrixView<float> scores) {
  HWY_DYNAMIC_DISPATCH(score_panels)(users, panels, scores);
}
}  // namespace whorl::mf
#endif
