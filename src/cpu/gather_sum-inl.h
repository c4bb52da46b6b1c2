// The kernel that moves most of the bytes: for each row of a tile, the weighted sum of the [H·C]
// rows that its entries point to, with one weight for each entry and head. It serves attention in
// both directions and the products with sparse features.
#if defined(FLASHGAT_CPU_GATHER_SUM_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_GATHER_SUM_INL_H
#undef FLASHGAT_CPU_GATHER_SUM_INL_H
#else
#define FLASHGAT_CPU_GATHER_SUM_INL_H
#endif

#include "cpu/per_head-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// The rows of a matrix that the entries of a tile point to.
template <class T>
class GatheredRows {
 public:
  GatheredRows(ConstView<T> matrix, const int32_t* indices)
      : data_(matrix.data),
        stride_(matrix.stride),
        indices_(indices),
        out_of_cache_(matrix.size() * sizeof(T) > kCachedBytes) {}

  HWY_INLINE const T* row(int64_t entry) const { return data_ + indices_[entry] * stride_; }

  /// A function (column, lanes) that reads the entry's row, counting columns from `first`.
  HWY_INLINE auto operator()(int64_t entry, int64_t first) const {
    return [from = row(entry) + first](int64_t column, auto lanes) {
      return lanes.load(from + column);
    };
  }

  /// The row of a later entry, for a loop that prefetches it piece by piece.
  HWY_INLINE const T* later_row(int64_t entry) const { return row(entry + kEntriesAhead); }

  /// Asks for some columns of a later entry's row. Indices lie in a Buffer, so that entry exists
  /// at least as spare bytes, and a prefetch never faults.
  HWY_INLINE void prefetch(int64_t entry, int64_t column, int64_t columns) const {
    if (!out_of_cache_) return;
    const T* later = later_row(entry) + column;
#pragma GCC unroll 4
    for (int64_t c = 0; c < columns; c += 64 / sizeof(T)) __builtin_prefetch(later + c);
  }

 private:
  static constexpr size_t kCachedBytes = 1 << 18;
  static constexpr int64_t kEntriesAhead = 16;

  const T* data_;
  int64_t stride_;
  const int32_t* indices_;
  bool out_of_cache_;
};

template <class T>
struct WeightedSum {
  const T* weights;   ///< [entries, H]
  MatrixView<T> out;  ///< [rows, H·C]
};

/// Several sums of the same rows cost little more than one, as the rows are loaded once.
template <class T, size_t kSums>
using WeightedSums = std::array<WeightedSum<T>, kSums>;

// The columns whose sums stay in registers along a row's entries. Each kVectorsPerHead of its
// vectors share one weight; if that is 0, heads are spread over the lanes. If the columns do not
// fill the last vector, it overlaps the one before; only a row shorter than a vector is masked.
template <size_t kVectors, size_t kVectorsPerHead, bool kMasked = false>
struct GroupShape {};

template <class T, size_t kSums, size_t kVectors, size_t kVectorsPerHead, bool kMasked, class Rows>
HWY_NOINLINE HWY_FLATTEN void sum_group(GroupShape<kVectors, kVectorsPerHead, kMasked> /*shape*/,
                                        const Tile tile, const Range columns,
                                        const WeightedSums<T, kSums> sums, const Rows rows,
                                        Workspace<T>& work) {
  const int64_t heads = work.heads;
  const int64_t first = columns.begin;
  const int64_t last = kMasked ? 0 : columns.size() - kLanes<T>;
  const auto offset = [=](size_t v) -> int64_t { return v + 1 < kVectors ? v * kLanes<T> : last; };
  const auto lanes = lanes_of<T, kMasked>(columns.size());
  const int32_t first_head = work.head_of_column.data()[first];
  std::array<HeadSpread<T>, kVectors> spread;
  unrolled<kVectors>(
      [&](auto v) { spread[v] = HeadSpread<T>(work, first + offset(v), first_head); });

  const auto sum_run = [&](int64_t row, Range entries, bool adds_to_output) {
    std::array<Vec<T>, kSums * kVectors> totals;
    unrolled<kSums * kVectors>([&](auto i) { totals[i] = splat<T>(0); });
    for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
      rows.prefetch(entry, first, kVectors * kLanes<T>);
      const auto read = rows(entry, first);
      std::array<Vec<T>, kSums> weights;
      unrolled<kVectors>([&](auto v) {
        const Vec<T> value = read(offset(v), lanes);
        unrolled<kSums>([&](auto k) {
          const T* of_entry = sums[k].weights + first_head + entry * heads;
          Vec<T>& total = totals[k * kVectors + v];
          if constexpr (kVectorsPerHead == 0) {
            if constexpr (v == 0) weights[k] = load(of_entry);
            total = hn::MulAdd(spread[v](weights[k]), value, total);
          } else {
            if constexpr (v % kVectorsPerHead == 0)
              weights[k] = splat(of_entry[v / kVectorsPerHead]);
            total = hn::MulAdd(weights[k], value, total);
          }
        });
      });
    }
    const auto out = [&](size_t i) {
      return sums[i / kVectors].out.row(row) + first + offset(i % kVectors);
    };
    if (adds_to_output)
      unrolled<kSums * kVectors>([&](auto i) { totals[i] += lanes.load(out(i)); });
    unrolled<kSums * kVectors>([&](auto i) { lanes.store(totals[i], out(i)); });
  };
  for (int64_t row = 0; row < tile.rows; ++row) {
    const int64_t begin = tile.begin(row);
    const int64_t end = tile.end(row);
    int64_t entry = begin;
    do {
      sum_run(row, {entry, std::min(end, entry + kRun)}, entry > begin);
      entry += kRun;
    } while (entry < end);
  }
}

// Cuts the columns into groups. sum(shape, columns) is called for each.
template <class T, size_t kMostVectors, class Sum>
class Grouping {
 public:
  Grouping(Workspace<T>& work, const Sum& sum)
      : head_of_(work.head_of_column.data()),
        width_(work.width),
        end_(work.heads * work.width),
        sum_(sum) {}

  void run() const {
    if constexpr (kLanes < T >> 1) {
      if (end_ == width_ && end_ < kLanes<T>) return sum_(GroupShape<1, 1, true>(), {0, end_});
      if (end_ < kLanes<T>) return sum_(GroupShape<1, 0, true>(), {0, end_});
    }
    int64_t column = whole_heads<1>();
    while (column < end_) {
      const int64_t head_end = (head_of_[column] + 1) * width_;
      if (width_ > 2 * kLanes<T> || width_ == end_ || kLanes<T> == 1) {
        column = widest_group<kMostVectors, true>(column, head_end);
      } else if constexpr (kLanes<T> > 1) {
        column = widest_group<4, false>(column, end_);
      }
    }
  }

 private:
  // Full groups of heads that are a few whole vectors wide. Returns their end.
  template <size_t kVectorsPerHead>
  int64_t whole_heads() const {
    if constexpr (kVectorsPerHead >= kMostVectors) {
      return 0;
    } else {
      if (width_ != kVectorsPerHead * kLanes<T>) return whole_heads<2 * kVectorsPerHead>();
      constexpr int64_t kColumns = kMostVectors * kLanes<T>;
      int64_t column = 0;
      for (; column + kColumns <= end_; column += kColumns) {
        sum_(GroupShape<kMostVectors, kVectorsPerHead>(), {column, column + kColumns});
      }
      return column;
    }
  }

  // The widest group from `column` whose heads' weights fit one vector. Returns its end.
  template <size_t kVectors, bool kOneHead>
  int64_t widest_group(int64_t column, int64_t limit) const {
    constexpr int64_t kColumns = kVectors * kLanes<T>;
    const int64_t end = std::min(column + kColumns, limit);
    if constexpr (kVectors > 1) {
      if (end - column <= kColumns - kLanes<T> ||
          head_of_[end - 1] - head_of_[column] >= kLanes<T>) {
        return widest_group<(kVectors > 4 ? kVectors - 2 : kVectors - 1), kOneHead>(column, limit);
      }
    }
    sum_(GroupShape < kVectors, kOneHead ? kVectors : 0 > (),
         {std::min(column, end - kLanes<T>), end});
    return end;
  }

  const int32_t* head_of_;
  int64_t width_;
  int64_t end_;
  const Sum& sum_;
};

/// `rows` is a GatheredRows, or anything else with its call operator and prefetch.
template <class T, size_t kSums, class Rows>
HWY_NOINLINE void gather_sum(const Tile& tile, const WeightedSums<T, kSums>& sums, const Rows& rows,
                             Workspace<T>& work) {
  // Eight sums at a time leave half of AVX2's registers for the rest. AVX-512 rows are shorter.
  constexpr size_t kMostVectors = kLanes<T> == 1 ? 1 : kLanes<T> == 16 ? 4 : 8 / kSums;
  const auto sum = [&](auto shape, Range columns) {
    sum_group(shape, tile, columns, sums, rows, work);
  };
  Grouping<T, kMostVectors, decltype(sum)>(work, sum).run();
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
