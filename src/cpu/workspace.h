#pragma once

#include <algorithm>
#include <cstdint>

#include "flashgat/matrix.h"

namespace flashgat::cpu {

/// A working array that only grows. Whole vectors may be read and written past its end.
template <class T>
class WorkingArray {
 public:
  /// Room for `count` elements. Growing loses the contents.
  T* reserve(int64_t count) {
    if (count >= std::ssize(values_)) [[unlikely]] {
      values_.assign(std::max<int64_t>(count + count / 4, kLeast), T());
    }
    return data();
  }
  MatrixView<T> matrix(int64_t rows, int64_t cols) { return {reserve(rows * cols), rows, cols}; }
  T* data() { return values_.data(); }

 private:
  static constexpr int64_t kLeast = 4200;  // any ordinary tile; no multiple of a 4 KB page
  Buffer<T> values_;
};

/// One thread's working arrays. "Per edge" means [edges of a tile, H], and "per row" likewise.
template <class T>
struct Workspace {
  static Workspace& of_this_thread() {
    thread_local Workspace workspace;
    return workspace;
  }

  // Per edge.
  WorkingArray<T> scores;
  WorkingArray<T> slopes;
  WorkingArray<T> weights;
  WorkingArray<T> tilted_weights;
  WorkingArray<T> factors;
  WorkingArray<T> dots;
  WorkingArray<T> gathered;

  // Per row.
  WorkingArray<T> shifts;
  WorkingArray<T> totals;
  WorkingArray<T> tilted_totals;
  WorkingArray<T> row_dots;

  // [rows of a tile, H·C].
  WorkingArray<T> wide_rows;
  WorkingArray<T> wide_tilts;

  // One number for each entry or row of a tile.
  WorkingArray<int32_t> owners;
  WorkingArray<int32_t> mask_ids;
  WorkingArray<uint32_t> mask_rows;
  WorkingArray<uint32_t> mask_columns;
  WorkingArray<int32_t> kept_indices;
  WorkingArray<T> kept_values;
  WorkingArray<int64_t> kept_offsets;

  WorkingArray<int32_t> head_of_column;
  WorkingArray<T> unfolded;
  Matrix<T> column_sums;
  Matrix<T> inverse_deviations;

  /// Notes each column's head, for rows of `heads` × `width`.
  void set_shape(int64_t new_heads, int64_t new_width) {
    if (heads == new_heads && width == new_width) return;
    heads = new_heads;
    width = new_width;
    constexpr int64_t kPadding = 16;
    int32_t* table = head_of_column.reserve(heads * width + kPadding);
    for (int32_t head = 0; head < heads; ++head) std::fill_n(table + head * width, width, head);
    std::fill_n(table + heads * width, kPadding, heads - 1);
  }
  int64_t heads = 0;
  int64_t width = 0;
};

/// This thread's workspace, ready for rows of the given shape.
template <class T>
Workspace<T>& workspace(int64_t heads, int64_t width) {
  Workspace<T>& work = Workspace<T>::of_this_thread();
  work.set_shape(heads, width);
  return work;
}

}  // namespace flashgat::cpu
