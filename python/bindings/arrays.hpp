#pragma once
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "whorl/core/matrix.hpp"

/// NumPy arrays, in and out, without copies.
namespace whorl::python {
namespace nb = nanobind;

template <class T, std::size_t dimensions>
using Input = nb::ndarray<const T, nb::ndim<dimensions>, nb::c_contig, nb::device::cpu>;
/// The Python side sees to it that this is float32 or float64.
using Rows = nb::ndarray<nb::ro, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

inline MatrixView<const double> view_of(const Input<double, 2>& array) {
  return {array.data(), array.shape(0), array.shape(1)};
}

inline RealMatrixView view_of(const Rows& rows) {
  if (rows.dtype() == nb::dtype<float>()) {
    return MatrixView(static_cast<const float*>(rows.data()), rows.shape(0), rows.shape(1));
  }
  if (rows.dtype() != nb::dtype<double>()) throw nb::type_error("rows must be float32 or float64");
  return MatrixView(static_cast<const double*>(rows.data()), rows.shape(0), rows.shape(1));
}

template <class Owner, class T>
nb::object array_owning(Owner owner, T* data, std::initializer_list<std::size_t> shape) {
  const nb::capsule keeper(new Owner(std::move(owner)),
                           [](void* kept) noexcept { delete static_cast<Owner*>(kept); });
  static T nothing{};
  return nb::ndarray<nb::numpy, T>(data != nullptr ? data : &nothing, shape, keeper).cast();
}

template <class T>
nb::object to_array(Buffer<T> buffer) {
  T* data = buffer.data();
  const std::size_t size = buffer.size();
  return array_owning(std::move(buffer), data, {size});
}

template <class T>
nb::object to_array(Matrix<T> matrix) {
  const MatrixView<T> view = matrix.view();
  return array_owning(std::move(matrix), view.data(), {view.rows(), view.columns()});
}
}  // namespace whorl::python
