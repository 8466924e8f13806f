#pragma once
#include <algorithm>
#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <variant>

#include "whorl/core/buffer.hpp"
#include "whorl/core/bytes.hpp"

namespace whorl {
/// Someone else's rows, stored one after another.
template <class T>
class MatrixView {
 public:
  MatrixView() = default;
  MatrixView(T* data, std::size_t rows, std::size_t columns)
      : data_(data), rows_(rows), columns_(columns) {}
  // NOLINTNEXTLINE(google-explicit-constructor): adds const, as std::span does.
  operator MatrixView<const T>() const
    requires(!std::is_const_v<T>)
  {
    return {data_, rows_, columns_};
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] std::span<T> values() const { return {data_, rows_ * columns_}; }
  [[nodiscard]] std::span<T> row(std::size_t index) const {
    return {data_ + index * columns_, columns_};
  }
  [[nodiscard]] MatrixView slice(std::size_t first_row, std::size_t rows) const {
    return {data_ + first_row * columns_, rows, columns_};
  }

 private:
  T* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

/// Rows stored one after another, zero at first.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns, const Memory& memory = {})
      : values_(rows * columns, memory), rows_(rows), columns_(columns) {}
  /// Takes over `values`, which may be longer than rows × columns.
  Matrix(Buffer<T> values, std::size_t rows, std::size_t columns)
      : values_(std::move(values)), rows_(rows), columns_(columns) {}
  template <class From>
  explicit Matrix(MatrixView<From> source) : Matrix(source.rows(), source.columns()) {
    std::ranges::copy(source.values(), values_.begin());
  }

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  [[nodiscard]] MatrixView<T> view() { return {values_.data(), rows_, columns_}; }
  [[nodiscard]] MatrixView<const T> view() const { return {values_.data(), rows_, columns_}; }
  [[nodiscard]] std::span<T> values() { return view().values(); }
  [[nodiscard]] std::span<const T> values() const { return view().values(); }
  [[nodiscard]] std::span<T> row(std::size_t index) { return view().row(index); }
  [[nodiscard]] std::span<const T> row(std::size_t index) const { return view().row(index); }

  void write(ByteWriter& writer) const {
    writer.write(rows_);
    writer.write(columns_);
    writer.append(std::as_bytes(values()));
  }
  [[nodiscard]] static Matrix read(ByteReader& reader) {
    const auto rows = reader.read<std::size_t>();
    Matrix matrix(rows, reader.read<std::size_t>());
    reader.fill(std::as_writable_bytes(matrix.values()));
    return matrix;
  }

 private:
  Buffer<T> values_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};

/// Rows of float32 or float64, whichever the caller holds.
class RealMatrixView {
 public:
  RealMatrixView() = default;
  template <class T>
  // NOLINTNEXTLINE(google-explicit-constructor): any such view is one of these.
  RealMatrixView(MatrixView<T> view)
      : view_(MatrixView<const std::remove_const_t<T>>(view)),
        rows_(view.rows()),
        columns_(view.columns()) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t columns() const { return columns_; }
  /// How many rows make a task of about a megabyte.
  [[nodiscard]] std::size_t rows_per_task() const {
    return std::clamp<std::size_t>((std::size_t{1} << 17) / std::max<std::size_t>(columns_, 1), 1,
                                   2048);
  }

  /// Calls `visitor` with the MatrixView<const float> or MatrixView<const double>.
  template <class Visitor>
  decltype(auto) visit(Visitor&& visitor) const {  // NOLINT(modernize-use-nodiscard)
    return std::visit(std::forward<Visitor>(visitor), view_);
  }

 private:
  std::variant<MatrixView<const float>, MatrixView<const double>> view_;
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
};
}  // namespace whorl
