// What a lane holds in registers, and the shared formulas on it.
#pragma once

#include <type_traits>

#include "cuda/kernels/warp.h"
#include "flashgat/layer_options.h"
#include "ops/dropout.h"
#include "ops/readout.h"

namespace flashgat::cuda {

// What ops/formulas-inl.h asks of a back end.
template <class V, class Number>
FLASHGAT_DEVICE V constant(V /*like*/, Number number) {
  return static_cast<V>(number);
}
FLASHGAT_DEVICE float select(bool mask, float yes, float no) { return mask ? yes : no; }
template <int kBits>
FLASHGAT_DEVICE uint32_t shift_right(uint32_t x) {
  return x >> kBits;
}
FLASHGAT_DEVICE float logarithm(float x) { return logf(x); }
FLASHGAT_DEVICE float square_root(float x) { return sqrtf(x); }
FLASHGAT_DEVICE float absolute(float x) { return fabsf(x); }

#define FLASHGAT_FORMULA FLASHGAT_DEVICE
#include "ops/formulas-inl.h"

/// Calls body(0) to body(kCount − 1), unrolled, so that the arrays it indexes stay in registers.
template <int kCount, class Body>
FLASHGAT_DEVICE void unrolled(const Body& body) {
  FLASHGAT_UNROLL
  for (int i = 0; i < kCount; ++i) body(i);
}

template <class T, int kCount>
struct Registers {
  T items[kCount];  // NOLINT(*-avoid-c-arrays)

  FLASHGAT_DEVICE T& operator[](int i) { return items[i]; }
  FLASHGAT_DEVICE const T& operator[](int i) const { return items[i]; }
  FLASHGAT_DEVICE Registers& operator+=(const Registers& other) {
    unrolled<kCount>([&](int i) { items[i] += other[i]; });
    return *this;
  }
};

template <int kCount, class Make>
FLASHGAT_DEVICE auto registers(const Make& make) {
  Registers<decltype(make(0)), kCount> made;
  unrolled<kCount>([&](int i) { made[i] = make(i); });
  return made;
}

template <int kCount>
using Floats = Registers<float, kCount>;

template <int kCount>
FLASHGAT_DEVICE Floats<kCount> operator+(Floats<kCount> a, const Floats<kCount>& b) {
  return a += b;
}
template <int kCount>
FLASHGAT_DEVICE Floats<kCount> operator*(const Floats<kCount>& a, const Floats<kCount>& b) {
  return registers<kCount>([&](int i) { return a[i] * b[i]; });
}
template <int kCount>
FLASHGAT_DEVICE Floats<kCount> operator*(float a, const Floats<kCount>& b) {
  return registers<kCount>([&](int i) { return a * b[i]; });
}
// Fused by hand, so that every pass rounds a score alike.
template <int kCount>
FLASHGAT_DEVICE float dot(const Floats<kCount>& a, const Floats<kCount>& b) {
  float sum = 0;
  unrolled<kCount>([&](int i) { sum = fmaf(a[i], b[i], sum); });
  return sum;
}

FLASHGAT_DEVICE int32_t count_below(const uint32_t* sorted, int32_t count, uint32_t limit) {
  int32_t low = 0;
  for (int32_t high = count; low < high;) {
    const int32_t middle = low + (high - low) / 2;
    if (sorted[middle] < limit) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Neighbouring floats that move in one instruction, and must be aligned to their size.
template <int kCount>
struct alignas(4 * kCount) Vector {
  Floats<kCount> floats;

  FLASHGAT_DEVICE static Floats<kCount> load(const float* from) {
    const Vector whole = *reinterpret_cast<const Vector*>(from);
    return whole.floats;
  }
  FLASHGAT_DEVICE static void store(const Floats<kCount>& floats, float* to) {
    *reinterpret_cast<Vector*>(to) = {floats};
  }
};

/// A row-major matrix whose shape the kernel knows. Null if it is not given.
template <class T>
struct Rows {
  T* data = nullptr;
  uint32_t stride_bytes = 0;  ///< So that a row's address takes one instruction.

  Rows() = default;
  template <class U>
  Rows(const MatrixView<U>& view)  // NOLINT(google-explicit-constructor)
      : data(view.data), stride_bytes(static_cast<uint32_t>(view.stride * sizeof(T))) {}

  constexpr explicit operator bool() const { return data != nullptr; }
  FLASHGAT_DEVICE T* row(uint32_t index, int first_column = 0) const {
    using Byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    return reinterpret_cast<T*>(reinterpret_cast<Byte*>(data + first_column) +
                                uint64_t{index} * stride_bytes);
  }
};
using In = Rows<const float>;
using Out = Rows<float>;

/// A Dropout, with the ids that it knows rows by.
struct Mask {
  uint32_t id_key = 0;
  uint32_t column_key = 0;
  int32_t threshold = 0;
  float scale = 1;
  const NodeId* ids = nullptr;
  bool active = false;

  static Mask of(const Dropout& dropout, std::span<const NodeId> ids = {}) {
    if (!dropout.active()) return {};
    return {dropout.id_key(),    dropout.column_key(),
            dropout.threshold(), static_cast<float>(dropout.scale()),
            ids.data(),          true};
  }

  FLASHGAT_DEVICE uint32_t row_bits(uint32_t row) const {
    return mask_row<uint32_t>(ids != nullptr ? ids[row] : row, id_key);
  }
  /// 0 or 1 / (1 − rate).
  FLASHGAT_DEVICE float factor(uint32_t row_bits, uint32_t column) const {
    const uint32_t bits = mask_bits(row_bits, mask_column(column, column_key));
    return static_cast<int32_t>(bits) < threshold ? 0 : scale;
  }
};

}  // namespace flashgat::cuda
