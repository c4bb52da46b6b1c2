#pragma once

#include <algorithm>

#include "flashgat/matrix.h"

namespace flashgat::cpu {

/// A sum to which every task adds. Each has a row of its own, and the rows are added in order, so
/// the result does not depend on which thread ran which task.
template <class T>
class PartialSums {
 public:
  PartialSums(Matrix<T>& storage, int tasks, int64_t width) {
    constexpr int64_t kLine = 64 / sizeof(T);  // tasks must not share a cache line
    rows_ = storage.resize(tasks, (width + kLine - 1) / kLine * kLine).col_range(0, width);
    std::fill(storage.values().begin(), storage.values().end(), T(0));
  }

  T* of(int task) const { return rows_.row(task); }

  /// Adds up the rows. Call it once.
  const T* total() const {
    for (int64_t task = 1; task < rows_.rows; ++task) {
      for (int64_t c = 0; c < rows_.cols; ++c) rows_.data[c] += rows_.row(task)[c];
    }
    return rows_.data;
  }

  void write_total(MatrixView<T> out) const {
    if (out) std::copy_n(total(), out.cols, out.data);
  }

 private:
  MatrixView<T> rows_;
};

}  // namespace flashgat::cpu
