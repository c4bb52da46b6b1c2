// Sums over the C columns of each head, for many [H·C] rows at once.
//
// Summing across the lanes of one vector is slow. Here each head is first laid out in a segment
// whose length is a power of two, and then the whole array is folded, neighbour onto neighbour,
// until one number is left of each segment. That costs about two shuffles for each vector.
#if defined(FLASHGAT_CPU_HEAD_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_HEAD_SUMS_INL_H
#undef FLASHGAT_CPU_HEAD_SUMS_INL_H
#else
#define FLASHGAT_CPU_HEAD_SUMS_INL_H
#endif

#include <bit>

#include "cpu/per_head-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

// One vector of sums from kSegment vectors of segments. The shuffles are found through their
// arguments, since the scalar target has none to name.
template <int64_t kSegment, class T>
HWY_INLINE Vec<T> fold(const T* values) {
  const Tag<T> d;
  const auto vector = [=](int64_t v) { return load(values + v * kLanes<T>); };
  if constexpr (kSegment == 1) {
    return vector(0);
  } else if constexpr (kSegment == 8 && kLanes<T> == 8) {
    // AVX2's shuffles are cheap only within each half of a vector.
    const auto pair = [=](Vec<T> a, Vec<T> b) {
      return InterleaveLower(d, a, b) + InterleaveUpper(d, a, b);
    };
    const auto four = [=](int64_t v) {
      return pair(pair(vector(v), vector(v + 2)), pair(vector(v + 1), vector(v + 3)));
    };
    return ConcatLowerLower(d, four(4), four(0)) + ConcatUpperUpper(d, four(4), four(0));
  } else {
    const Vec<T> low = fold<kSegment / 2>(values);
    const Vec<T> high = fold<kSegment / 2>(values + kSegment / 2 * kLanes<T>);
    return ConcatEven(d, high, low) + ConcatOdd(d, high, low);
  }
}

template <class T, int64_t kSegment = kLanes<T>>
HWY_NOINLINE HWY_FLATTEN void fold_segments(const T* values, int64_t sums, int64_t segment,
                                            T* out) {
  if constexpr (kSegment > 1) {
    if (segment < kSegment) return fold_segments<T, kSegment / 2>(values, sums, segment, out);
    fill_padded(out, sums, [=](int64_t i) { return fold<kSegment>(values + i * kSegment); });
  }
}

// C is a power of two that fits a vector: the row is already laid out in segments.
template <class T, class Terms>
HWY_INLINE void lay_out_as_is(Range items, int64_t row_width, const Terms& terms, T* out) {
  for (int64_t item = items.begin; item < items.end; ++item, out += row_width) {
    const auto add_terms = terms(item);
    for_each_vector<T>(row_width, [&](int64_t column, auto lanes) {
      store<T>(add_terms(splat<T>(0), column, lanes), out + column);
    });
  }
}

// A head spans several vectors, which are added into one. kVectors is their number, if it is known.
template <size_t kVectors, class T, class Terms>
HWY_INLINE void lay_out_wide(Range items, int64_t heads, int64_t width, const Terms& terms,
                             T* out) {
  for (int64_t item = items.begin; item < items.end; ++item) {
    const auto add_terms = terms(item);
    for (int64_t first = 0; first < heads * width; first += width, out += kLanes<T>) {
      Vec<T> sum = splat<T>(0);
      const auto add = [&](int64_t c, auto lanes) { sum = add_terms(sum, first + c, lanes); };
      if constexpr (kVectors == 0) for_each_vector<T>(width, add);
      unrolled<kVectors>([&](int64_t v) { add(v * kLanes<T>, Whole<T>()); });
      store<T>(sum, out);
    }
  }
}

// Several heads share a vector, and are moved apart with zeros between them.
template <class T, class Terms>
HWY_INLINE void lay_out_padded(Range items, int64_t heads, int64_t width, const Terms& terms,
                               T* out) {
  const auto segment = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(width)));
  const int64_t heads_per_vector = kLanes<T> / segment;
  std::array<hwy::MakeSigned<T>, kLanes<T>> source;
  source.fill(kLanes<T> - 1);  // a lane that is never loaded, so 0
  for (int64_t head = 0; head < heads_per_vector; ++head) {
    for (int64_t c = 0; c < width; ++c) source[head * segment + c] = head * width + c;
  }
  const auto apart = hn::SetTableIndices(Tag<T>(), source.data());
  for (int64_t item = items.begin; item < items.end; ++item, out += heads * segment) {
    const auto add_terms = terms(item);
    for (int64_t head = 0; head < heads; head += heads_per_vector) {
      const Part<T> lanes(std::min(heads_per_vector, heads - head) * width);
      const Vec<T> packed = add_terms(splat<T>(0), head * width, lanes);
      store<T>(hn::TableLookupLanes(packed, apart), out + head * segment);
    }
  }
}

/// out[item, head] = the sum of the item's terms in that head's columns. terms(item) returns a
/// function (sum, column, lanes) that adds one vector of terms to `sum`; lanes that read 0 must
/// add 0. `out` is a working array.
template <class T, class Terms>
HWY_NOINLINE HWY_FLATTEN void head_sums(int64_t items, const Terms terms, Workspace<T>& work,
                                        T* out) {
  const int64_t heads = work.heads;
  const int64_t width = work.width;
  const int64_t segment = std::min<int64_t>(kLanes<T>, std::bit_ceil(static_cast<uint64_t>(width)));
  const int64_t step = std::max<int64_t>(1, kTileElements / (heads * segment));
  T* unfolded = work.unfolded.reserve((step * heads + kLanes<T>)*segment);
  for (int64_t first = 0; first < items; first += step) {
    const Range chunk = {first, std::min(first + step, items)};
    T* sums = out + first * heads;
    T* segments = segment == 1 ? sums : unfolded;
    if (width == segment) {
      lay_out_as_is(chunk, heads * width, terms, segments);
    } else if (width == 2 * kLanes<T>) {
      lay_out_wide<2>(chunk, heads, width, terms, segments);
    } else if (width == 4 * kLanes<T>) {
      lay_out_wide<4>(chunk, heads, width, terms, segments);
    } else if (width > segment) {
      lay_out_wide<0>(chunk, heads, width, terms, segments);
    } else if constexpr (kLanes<T> > 1) {
      lay_out_padded(chunk, heads, width, terms, segments);
    }
    fold_segments(segments, chunk.size() * heads, segment, sums);
  }
}

template <class T>
HWY_INLINE auto product_terms(const T* a, const T* b) {
  return [=](Vec<T> sum, int64_t column, auto lanes) {
    return hn::MulAdd(lanes.load(a + column), lanes.load(b + column), sum);
  };
}

/// Terms that also ask for the same columns of another row. Asking for a whole row at once would
/// fill the queue of cache misses, and stall the arithmetic behind it.
template <class T, class Terms>
HWY_INLINE auto prefetching(const T* later, const Terms add_terms) {
  return [=](Vec<T> sum, int64_t column, auto lanes) {
    __builtin_prefetch(later + column);
    return add_terms(sum, column, lanes);
  };
}

/// For each row and head, the dot product of a's and b's columns. A stride of 0 repeats b's row.
template <class T>
HWY_NOINLINE T* row_dots(const ConstView<T> a, const ConstView<T> b, Workspace<T>& work) {
  T* dots = work.row_dots.reserve(a.rows * work.heads);
  head_sums(
      a.rows, [=](int64_t row) { return product_terms(a.row(row), b.row(row)); }, work, dots);
  return dots;
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
