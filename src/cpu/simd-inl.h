// The vector vocabulary of the CPU kernels. Like every -inl.h here, this file is compiled once for
// each instruction set; the odd include guard is Highway's way to allow that.
#if defined(FLASHGAT_CPU_SIMD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_SIMD_INL_H
#undef FLASHGAT_CPU_SIMD_INL_H
#else
#define FLASHGAT_CPU_SIMD_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <type_traits>
#include <utility>

#include "ops/backend.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// float64 serves gradient checks alone, and runs one lane at a time.
template <class T, size_t kMost = 16>
using Tag = hn::CappedTag<T, std::is_same_v<T, float> ? kMost : 1>;
template <class T>
using Vec = hn::Vec<Tag<T>>;
template <class T>
constexpr int64_t kLanes = hn::MaxLanes(Tag<T>());

template <class T>
HWY_INLINE Vec<T> splat(T value) {
  return hn::Set(Tag<T>(), value);
}
template <class T>
HWY_INLINE Vec<T> load(const T* from) {
  return hn::LoadU(Tag<T>(), from);
}
template <class T>
HWY_INLINE void store(Vec<T> value, T* to) {
  hn::StoreU(value, Tag<T>(), to);
}
template <class T>
HWY_INLINE T sum_lanes(Vec<T> value) {
  return hn::GetLane(hn::SumOfLanes(Tag<T>(), value));
}

// What ops/formulas-inl.h asks of a back end.
template <class V, class Number>
HWY_INLINE V constant(V /*like*/, Number number) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(number));
}
template <class Mask, class V>
HWY_INLINE V select(Mask mask, V yes, V no) {
  return hn::IfThenElse(mask, yes, no);
}
template <int kBits, class V>
HWY_INLINE V shift_right(V x) {
  return hn::ShiftRight<kBits>(x);
}
// For x up to 88. Highway's Exp takes three times as long, and turns NaN into 0.
template <class V>
HWY_INLINE V exponential(V x) {
  const hn::DFromV<V> d;
  if constexpr (std::is_same_v<hn::TFromV<V>, double>) {
    return hn::Set(d, std::exp(hn::GetLane(x)));
  } else {
    // x = n·ln 2 + r. Adding 1.5·2²³ rounds n into the lowest bits, and 127 is the exponent's bias.
    const V rounder = hn::Set(d, 0x1.8p23F + 127);
    const V rounded = hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<float>), rounder);
    const V r = hn::NegMulAdd(rounded - rounder, hn::Set(d, std::numbers::ln2_v<float>), x);
    const V power =
        hn::BitCast(d, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToSigned<decltype(d)>(), rounded)));

    // A minimax fit to exp(r) on ±ln 2 / 2, within 1e-7 of it.
    const auto line = [&](float low, float high) {
      return hn::MulAdd(hn::Set(d, high), r, hn::Set(d, low));
    };
    const V upper =
        hn::MulAdd(line(0.0418979761F, 0.00829030621F), r * r, line(0.499991492F, 0.166676366F));
    const V near_one = hn::MulAdd(upper, r * r, line(1, 0.999999707F));
    return hn::IfThenZeroElse(x < hn::Set(d, -87.0F), near_one * power);
  }
}
template <class V>
HWY_INLINE V logarithm(V x) {
  return select(x > constant(x, 0), hn::Log(hn::DFromV<V>(), x), x);  // keeps 0 and NaN
}
template <class V>
HWY_INLINE V square_root(V x) {
  return hn::Sqrt(x);
}
template <class V>
HWY_INLINE V absolute(V x) {
  return hn::Abs(x);
}

#undef FLASHGAT_FORMULA
#define FLASHGAT_FORMULA HWY_INLINE
#include "ops/formulas-inl.h"

/// Access to all lanes of a vector. Loop bodies take either this or a Part.
template <class T>
struct Whole {
  HWY_INLINE Vec<T> load(const T* from) const { return hn::LoadU(Tag<T>(), from); }
  HWY_INLINE void store(Vec<T> value, T* to) const { hn::StoreU(value, Tag<T>(), to); }
  HWY_INLINE Vec<T> keep(Vec<T> value, Vec<T> /*otherwise*/) const { return value; }
};

/// Access to the first lanes of a vector, which touches no memory beyond them. The others read 0.
template <class T>
class Part {
 public:
  HWY_INLINE explicit Part(int64_t count)
      : mask_(hn::FirstN(Tag<T>(), std::min(count, kLanes<T>))),
        count_(std::min(count, kLanes<T>)) {}

  HWY_INLINE Vec<T> load(const T* from) const {
    if constexpr (kHasMaskedAccess) return hn::MaskedLoad(mask_, Tag<T>(), from);
    if (count_ == kLanes<T>) return hn::LoadU(Tag<T>(), from);
    std::array<T, kLanes<T>> lanes = {};
    std::copy_n(from, count_, lanes.data());
    return hn::LoadU(Tag<T>(), lanes.data());
  }

  HWY_INLINE void store(Vec<T> value, T* to) const {
    if constexpr (kLanes<T> == 16) return hn::BlendedStore(value, mask_, Tag<T>(), to);
    if (count_ == kLanes<T>) return hn::StoreU(value, Tag<T>(), to);
    // In pieces, since AVX2's masked store takes some twenty cycles on AMD processors.
    std::array<T, kLanes<T>> lanes;
    hn::StoreU(value, Tag<T>(), lanes.data());
    if constexpr (kLanes < T >> 4) copy_piece<4>(lanes.data(), to);
    if constexpr (kLanes < T >> 2) copy_piece<2>(lanes.data(), to);
    copy_piece<1>(lanes.data(), to);
  }

  HWY_INLINE Vec<T> keep(Vec<T> value, Vec<T> otherwise) const {
    return select(mask_, value, otherwise);
  }

 private:
  template <int64_t kSize>
  HWY_INLINE void copy_piece(const T* from, T* to) const {
    const int64_t first = count_ & ~(2 * kSize - 1);
    if ((count_ & kSize) != 0) std::memcpy(to + first, from + first, kSize * sizeof(T));
  }

  static constexpr bool kHasMaskedAccess = HWY_ARCH_X86 && kLanes<T> >= 8;
  hn::Mask<Tag<T>> mask_;
  int64_t count_;
};

template <class T, bool kMasked>
HWY_INLINE auto lanes_of(int64_t count) {
  if constexpr (kMasked) {
    return Part<T>(count);
  } else {
    return Whole<T>();
  }
}

/// Calls body(i) for i below kCount. Each i is a constant, so arrays that it indexes can live in
/// registers, which a loop that the compiler may or may not unroll does not ensure.
template <size_t kCount, class Body>
HWY_INLINE void unrolled(const Body& body) {
  [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    (body(std::integral_constant<size_t, kIndex>()), ...);
  }
  (std::make_index_sequence<kCount>());
}

/// Calls body(index, lanes) for each vector of 0..count, touching nothing beyond it.
template <class T, class Body>
HWY_INLINE void for_each_vector(int64_t count, const Body& body) {
  int64_t index = 0;
  for (; index + kLanes<T> <= count; index += kLanes<T>) body(index, Whole<T>());
  if (index < count) body(index, Part<T>(count - index));
}

/// out[i] = value(i) for arrays with a spare vector at their end, as working arrays have.
template <class T, class Value>
HWY_INLINE void fill_padded(T* out, int64_t count, const Value& value) {
  for (int64_t i = 0; i < count; i += kLanes<T>) store<T>(value(i), out + i);
}

template <class T>
HWY_INLINE void copy_exactly(const T* from, int64_t count, T* to) {
  for_each_vector<T>(count,
                     [=](int64_t i, auto lanes) { lanes.store(lanes.load(from + i), to + i); });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
