#pragma once
#include <span>
#include <vector>

#include "whorl/core/matrix.hpp"

namespace whorl::pls {
/// A row, *spread out*: its shifted values with 0 in each gap, then 1 or 0 for each column that has
/// gaps anywhere, then a 1. Any replacement of the gaps is linear in that.
struct Layout {
  std::size_t columns = 0;
  std::vector<std::size_t> gapped;

  [[nodiscard]] std::size_t width() const { return columns + gapped.size() + 1; }
  /// A *cell* is the sum over rows of the product of two of their places.
  [[nodiscard]] static constexpr std::size_t cell(std::size_t one, std::size_t other) {
    return one >= other ? one * (one + 1) / 2 + other : cell(other, one);
  }
  [[nodiscard]] std::size_t cells() const { return cell(width(), 0); }
};

/// One sample's numbers, among those of others.
template <class T>
struct Lane {
  T* first = nullptr;
  std::size_t stride = 1;
  T& operator[](std::size_t index) const { return first[index * stride]; }
};

/// Sums and cross products of the shifted columns, with their gaps filled, and of the products of
/// scores.
class Moments {
 public:
  Moments(const Layout& layout, std::size_t products);

  /// Gaps take the `fill` of their column, or else its mean here.
  void take_cells(Lane<const double> cells, std::span<const double> fill = {});
  /// For each product: its cross products with each place of a row, then with each product.
  void take_products(Lane<const double> sums);
  void take_covariances(MatrixView<const double> covariances, std::size_t rows);
  /// Adds to `form` the weights that give weight × (a column − its mean) from a spread-out row.
  void add_to_form(std::size_t column, double weight, Lane<double> form) const;

  [[nodiscard]] double rows() const { return rows_; }
  [[nodiscard]] std::span<const double> fill() const { return fill_; }
  [[nodiscard]] double mean(std::size_t variable) const { return sums_[variable] / rows_; }
  [[nodiscard]] double covariance(std::size_t one, std::size_t other) const {
    return (cross_.row(one)[other] - sums_[one] * sums_[other] / rows_) / (rows_ - 1);
  }
  /// The sum of products of two variables, less the means of `others`.
  [[nodiscard]] double scatter_about(const Moments& others, std::size_t one,
                                     std::size_t other) const {
    return cross_.row(one)[other] - others.mean(one) * sums_[other] -
           others.mean(other) * (sums_[one] - rows_ * others.mean(one));
  }
  /// Whether its variance is more than rounding could leave.
  [[nodiscard]] bool varies(std::size_t variable) const {
    return covariance(variable, variable) * (rows_ - 1) > 1e-11 * cross_.row(variable)[variable];
  }

 private:
  /// Of something with the filled `column`, from those with each place of a row.
  template <class WithPlace>
  [[nodiscard]] double filled(std::size_t column, const WithPlace& with_place) const {
    const std::size_t mark = marks_[column];
    return with_place(column) + (mark == 0 ? 0 : fill_[column] * with_place(mark));
  }

  std::size_t width_;
  std::vector<std::size_t> marks_;  // The place that tells each column's gaps, or 0.
  std::vector<double> fill_;
  double rows_ = 0;
  std::vector<double> sums_;
  Matrix<double> cross_;
};
}  // namespace whorl::pls
