#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>
#include <variant>

#include "flashgat/buffer.h"

namespace flashgat {

/// Rows of numbers that someone else owns. A default view stands for "not given".
template <class T>
struct MatrixView {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t cols = 0;
  int64_t stride = cols;      ///< Elements from one row to the next.
  bool column_major = false;  ///< Then `stride` is between columns. Only weights may be so.

  constexpr explicit operator bool() const { return data != nullptr || cols != 0; }
  constexpr operator MatrixView<const T>() const {  // NOLINT(google-explicit-constructor)
    return {data, rows, cols, stride, column_major};
  }

  constexpr int64_t size() const { return rows * cols; }
  constexpr T* row(int64_t index) const { return data + index * stride; }
  constexpr T& operator()(int64_t row, int64_t col) const { return data[offset(row, col)]; }

  MatrixView row_range(int64_t first, int64_t count) const {
    return {data + offset(first, 0), count, cols, stride, column_major};
  }
  MatrixView col_range(int64_t first, int64_t count) const {
    return {data + offset(0, first), rows, count, stride, column_major};
  }
  MatrixView transposed() const { return {data, cols, rows, stride, !column_major}; }

 private:
  constexpr int64_t offset(int64_t row, int64_t col) const {
    return column_major ? col * stride + row : row * stride + col;
  }
};

template <class T>
using ConstView = MatrixView<const T>;

/// An owned row-major matrix without gaps between rows.
template <class T>
class Matrix {
 public:
  Matrix() = default;
  Matrix(int64_t rows, int64_t cols, T value = T()) : rows_(rows), cols_(cols) {
    values_.assign(rows * cols, value);
  }
  explicit Matrix(ConstView<T> source) {
    resize(source.rows, source.cols);
    for (int64_t r = 0; r < rows_; ++r) {
      for (int64_t c = 0; c < cols_; ++c) (*this)(r, c) = source(r, c);
    }
  }

  /// Leaves the contents undefined, and allocates only to grow.
  MatrixView<T> resize(int64_t rows, int64_t cols) {
    values_.clear();
    values_.resize(rows * cols);
    rows_ = rows;
    cols_ = cols;
    return view();
  }

  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  Buffer<T>& values() { return values_; }
  const Buffer<T>& values() const { return values_; }
  T* row(int64_t index) { return values_.data() + index * cols_; }
  const T* row(int64_t index) const { return values_.data() + index * cols_; }
  T& operator()(int64_t r, int64_t c) { return row(r)[c]; }
  const T& operator()(int64_t r, int64_t c) const { return row(r)[c]; }

  MatrixView<T> view() { return {values_.data(), rows_, cols_}; }
  ConstView<T> view() const { return {values_.data(), rows_, cols_}; }
  operator ConstView<T>() const { return view(); }  // NOLINT(google-explicit-constructor)

  bool operator==(const Matrix&) const = default;

 private:
  Buffer<T> values_;
  int64_t rows_ = 0;
  int64_t cols_ = 0;
};

/// Compressed sparse rows: row r holds the entries offsets[r] to offsets[r + 1].
template <class V>
struct Csr {
  int64_t cols = 0;
  Buffer<int64_t> offsets = {0};
  Buffer<int32_t> indices;
  Buffer<V> values;

  int64_t rows() const { return std::ssize(offsets) - 1; }
  int64_t entries() const { return offsets.back(); }
  int64_t row_size(int64_t row) const { return offsets[row + 1] - offsets[row]; }
  bool operator==(const Csr&) const = default;
};

/// One row a node: dense, sparse, or dense and borrowed. Whichever is given, the faster form is
/// chosen from the share of zeros.
using Features = std::variant<Matrix<float>, Csr<float>, ConstView<float>>;

}  // namespace flashgat
