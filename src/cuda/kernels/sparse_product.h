// Products with sparse features, whose non-zeros are dropped as they are read.
#pragma once

#include "cuda/kernels/sweep.h"

namespace flashgat::cuda {

struct SparseProductArguments {
  In dense;
  Out out;
  Mask mask;
  uint32_t features;    ///< F: head h has the mask's columns from h·F.
  bool transposed;      ///< Whether rows are features and columns nodes.
  int32_t columns;      ///< Entries from this column on are left out.
  const float* values;  ///< If not null, entries hold places in it rather than their own values.
};

template <class L>
class SparseProduct {
 public:
  using Layout = L;
  using Arguments = SparseProductArguments;

  struct State {
    typename L::Values sum = {};
    FLASHGAT_DEVICE void merge(const State& other) { sum += other.sum; }
  };

  FLASHGAT_DEVICE SparseProduct(const Arguments& arguments, const Team<L>& team, int32_t row)
      : args_(arguments), team_(team), row_(row) {}

  FLASHGAT_DEVICE void add(State& state, const Batch<L>& entries) const {
    if (entries.size == 0) return;
    const auto counts = [&](int i) { return entries.other(i) < args_.columns; };
    const auto column = [&](int i) { return counts(i) ? entries.other(i) : 0; };
    const auto rows = entries.map([&](int i) { return team_.gather(args_.dense, column(i)); });
    const auto factors = entries.map([&](int i) { return factor(column(i)); });
    const auto values = entries.map([&](int i) { return value_of(entries.value(i)); });
    entries.for_each([&](int i) {
      if (entries.has(i) && counts(i)) state.sum += values[i] * factors[i] * rows[i].own;
    });
  }

  FLASHGAT_DEVICE void finish(const State& state) const {
    team_.write(state.sum, args_.out.row(row_));
  }

 private:
  FLASHGAT_DEVICE float value_of(uint32_t bits) const {
    float value = 0;
    memcpy(&value, &bits, sizeof(value));
    return args_.values != nullptr ? args_.values[bits] : value;
  }
  FLASHGAT_DEVICE float factor(int32_t column) const {
    if (!args_.mask.active) return 1;
    return args_.mask.factor(args_.mask.row_bits(args_.transposed ? column : row_),
                             team_.head * args_.features + (args_.transposed ? row_ : column));
  }

  const Arguments& args_;
  const Team<L>& team_;
  int32_t row_;
};

}  // namespace flashgat::cuda
