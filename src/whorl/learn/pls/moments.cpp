#include "whorl/learn/pls/moments.hpp"

namespace whorl::pls {
Moments::Moments(const Layout& layout, std::size_t products)
    : width_(layout.width()),
      marks_(layout.columns),
      fill_(layout.columns),
      sums_(layout.columns + products),
      cross_(sums_.size(), sums_.size()) {
  for (std::size_t at = 0; at < layout.gapped.size(); ++at)
    marks_[layout.gapped[at]] = layout.columns + at;
}

void Moments::take_cells(Lane<const double> cells, std::span<const double> fill) {
  const auto sum_of = [&](std::size_t place) { return cells[Layout::cell(width_ - 1, place)]; };
  rows_ = sum_of(width_ - 1);
  for (std::size_t column = 0; column < marks_.size(); ++column) {
    const double present = rows_ - (marks_[column] == 0 ? 0 : sum_of(marks_[column]));
    fill_[column] = fill.empty() ? sum_of(column) / std::max(present, 1.0) : fill[column];
    sums_[column] = filled(column, sum_of);
    for (std::size_t other = 0; other <= column; ++other) {
      cross_.row(column)[other] = cross_.row(other)[column] = filled(column, [&](std::size_t one) {
        return filled(other, [&](std::size_t place) { return cells[Layout::cell(one, place)]; });
      });
    }
  }
}

void Moments::take_products(Lane<const double> sums) {
  const std::size_t columns = marks_.size();
  const std::size_t products = sums_.size() - columns;
  for (std::size_t product = 0; product < products; ++product) {
    const auto with = [&](std::size_t place) {
      return sums[product * (width_ + products) + place];
    };
    const std::size_t own = columns + product;
    sums_[own] = with(width_ - 1);
    for (std::size_t other = 0; other <= own; ++other) {
      cross_.row(own)[other] = cross_.row(other)[own] =
          other < columns ? filled(other, with) : with(width_ + other - columns);
    }
  }
}

void Moments::take_covariances(MatrixView<const double> covariances, std::size_t rows) {
  rows_ = static_cast<double>(std::max<std::size_t>(rows, 2));
  std::ranges::transform(covariances.values(), cross_.values().begin(),
                         [&](double covariance) { return covariance * (rows_ - 1); });
}

void Moments::add_to_form(std::size_t column, double weight, Lane<double> form) const {
  form[column] += weight;
  if (marks_[column] != 0) form[marks_[column]] += weight * fill_[column];
  form[width_ - 1] -= weight * mean(column);
}
}  // namespace whorl::pls
