#pragma once
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "whorl/core/matrix.hpp"
#include "whorl/core/sparse_rows.hpp"
#include "whorl/core/texts.hpp"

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

/// Where each row begins, and a matrix with a row of 32-bit numbers for each entry.
template <class Entry>
nb::tuple to_arrays(const SparseRows<Entry>& rows) {
  Buffer<std::int64_t> starts(rows.starts().size());
  std::ranges::copy(rows.starts(), starts.begin());
  const MatrixView entries(reinterpret_cast<const std::uint32_t*>(rows.entries().data()),
                           rows.entries().size(), sizeof(Entry) / 4);
  return nb::make_tuple(to_array(std::move(starts)), to_array(Matrix<std::uint32_t>(entries)));
}

template <class Entry>
SparseRows<Entry> to_rows(const Input<std::int64_t, 1>& starts,
                          const Input<std::uint32_t, 2>& entries) {
  const auto* const first = reinterpret_cast<const Entry*>(entries.data());
  SparseRows<Entry> rows;
  for (std::size_t row = 0; row + 1 < starts.size(); ++row)
    rows.add_row({first + starts(row), first + starts(row + 1)});
  return rows;
}

inline nb::list to_list(const Texts& texts) {
  nb::list list;
  for (std::size_t index = 0; index < texts.size(); ++index)
    list.append(nb::str(texts[index].data(), texts[index].size()));
  return list;
}

inline Texts to_texts(std::span<const std::string_view> list) {
  Texts texts;
  for (const std::string_view text : list) texts.push_back(text, {});
  return texts;
}
}  // namespace whorl::python
