// Kernels over whole matrices. One with at(i) is called for each i below a count.
#pragma once

#include "cuda/kernels/numbers.h"

namespace flashgat::cuda {

/// A copy with dropout, kVector columns to a thread. Without input it writes zeros.
template <int kVector>
struct Drop {
  ConstView<float> in;
  MatrixView<float> out;
  Mask mask;
  int64_t first_column;
  Write write;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const uint64_t vectors = out.cols / kVector;
    const auto row = static_cast<int64_t>(i / vectors);
    const auto column = static_cast<int64_t>(i % vectors * kVector);
    Floats<kVector> values = {};
    if (in.data != nullptr) values = Vector<kVector>::load(in.row(row) + column);
    if (mask.active) {
      const uint32_t bits = mask.row_bits(row);
      unrolled<kVector>([&](int v) { values[v] *= mask.factor(bits, first_column + column + v); });
    }
    float* to = out.row(row) + column;
    if (write == Write::accumulate) values += Vector<kVector>::load(to);
    Vector<kVector>::store(values, to);
  }
};

struct Rearrange {
  ConstView<float> in;
  MatrixView<float> out;

  FLASHGAT_DEVICE void at(int64_t i) const {
    out(i / in.cols, i % in.cols) = in(i / in.cols, i % in.cols);
  }
};

struct UpdateWeights {
  AdamStep step;
  float* weights;
  const float* gradients;
  float* means;
  float* squares;

  FLASHGAT_DEVICE void at(int64_t i) const {
    weights[i] = adam_update(step, weights[i], gradients[i], means[i], squares[i]);
  }
};

/// out[c] = scale · Σ_r weights[r, c / head_width] · in(r, c)
struct ColumnSum {
  ConstView<float> in;
  float* out = nullptr;
  Write write = Write::overwrite;
  const float* weights = nullptr;  ///< All 1 if null.
  int head_width = 1;
  float scale = 1;
};

/// Several sums in one launch. A column's rows are dealt out to `slices` results, which lie a row
/// of the input apart, or to the lanes of a warp that makes one result.
struct SumColumns {
  static constexpr int kMostSums = 5;

  struct Part {
    ColumnSum sum;
    int64_t slices;
    bool by_warp;
    int64_t end_thread;  ///< Its threads follow those of the part before, in whole warps.
  };
  Registers<Part, kMostSums> parts;
  int count;

  FLASHGAT_DEVICE void operator()() const {
    int which = 0;
    while (which < count && thread_number() >= parts[which].end_thread) ++which;
    if (which == count) return;
    const Part& part = parts[which];
    const ColumnSum& sum = part.sum;
    const int64_t thread = thread_number() - (which == 0 ? 0 : parts[which - 1].end_thread);
    const int64_t result = part.by_warp ? thread / kWarp : thread;
    if (result >= part.slices * sum.in.cols) return;

    const int64_t first = part.by_warp ? thread % kWarp : result / sum.in.cols;
    float total = add_rows(sum, result % sum.in.cols, first, part.by_warp ? kWarp : part.slices);
    if (part.by_warp) total = sum_lanes(total, kWarpLog2);
    if (part.by_warp && first != 0) return;
    total *= sum.scale;
    sum.out[result] = sum.write == Write::accumulate ? sum.out[result] + total : total;
  }

 private:
  FLASHGAT_DEVICE static float add_rows(const ColumnSum sum, int64_t column, int64_t first,
                                        int64_t step) {
    constexpr int kInFlight = 16;
    const int64_t heads = sum.in.cols / sum.head_width;
    const int64_t head = column / sum.head_width;
    float total = 0;
    for (int64_t row = first; row < sum.in.rows; row += kInFlight * step) {
      const auto read = [&](const auto& of_row) {
        return registers<kInFlight>(
            [&](int i) { return row + i * step < sum.in.rows ? of_row(row + i * step) : 0.0F; });
      };
      total += dot(read([&](int64_t r) { return sum.in(r, column); }), read([&](int64_t r) {
                     return sum.weights != nullptr ? sum.weights[r * heads + head] : 1.0F;
                   }));
    }
    return total;
  }
};

}  // namespace flashgat::cuda
