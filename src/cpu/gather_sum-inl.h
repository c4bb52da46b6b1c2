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

  /// A function (column, lanes) that reads the entry's row.
  HWY_INLINE auto operator()(int64_t entry) const {
    return [from = row(entry)](int64_t column, auto lanes) { return lanes.load(from + column); };
  }

  /// Asks for some columns of a later entry's row. Indices lie in a Buffer, so that entry exists
  /// at least as spare bytes, and a prefetch never faults.
  HWY_INLINE void prefetch(int64_t entry, int64_t column, int64_t columns) const {
    if (!out_of_cache_) return;
    const T* later = row(entry + kEntriesAhead) + column;
    for (int64_t c = 0; c < columns; c += 64 / sizeof(T)) __builtin_prefetch(later + c);
  }

 private:
  static constexpr size_t kCachedBytes = 1 << 20;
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

// kVectors vectors of columns, whose sums stay in registers along a row's entries.
template <class T, size_t kSums, int kVectors, bool kOneHead>
class ColumnGroup {
 public:
  HWY_INLINE ColumnGroup(Workspace<T>& work, int64_t column)
      : last_lanes_(work.heads * work.width - column - (kVectors - 1) * kLanes<T>),
        column_(column),
        heads_(work.heads),
        first_head_(work.head_of_column.data()[column]) {
    for_each([&](int v, int64_t at, auto) { spread_[v] = HeadSpread<T>(work, at, first_head_); });
  }

  template <class Rows>
  HWY_INLINE void sum_row(int64_t row, Range entries, const WeightedSums<T, kSums>& sums,
                          const Rows& rows) const {
    int64_t entry = entries.begin;
    do {
      const bool first_run = entry == entries.begin;
      Totals totals;
      for (auto& vectors : totals) vectors.fill(splat<T>(0));
      for (const int64_t stop = std::min(entries.end, entry + kRun); entry < stop; ++entry) {
        rows.prefetch(entry, column_, kVectors * kLanes<T>);
        add_entry(entry, sums, rows(entry), totals);
      }
      for (size_t k = 0; k < kSums; ++k) {
        T* out = sums[k].out.row(row);
        for_each([&](int v, int64_t at, auto lanes) {
          lanes.store(first_run ? totals[k][v] : totals[k][v] + lanes.load(out + at), out + at);
        });
      }
    } while (entry < entries.end);
  }

 private:
  using Totals = std::array<std::array<Vec<T>, kVectors>, kSums>;

  template <class Body>
  HWY_INLINE void for_each(const Body& body) const {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors - 1; ++v) body(v, column_ + v * kLanes<T>, Whole<T>());
    body(kVectors - 1, column_ + (kVectors - 1) * kLanes<T>, last_lanes_);
  }

  template <class Read>
  HWY_INLINE void add_entry(int64_t entry, const WeightedSums<T, kSums>& sums, const Read& read,
                            Totals& totals) const {
    std::array<Vec<T>, kSums> weights;
    for (size_t k = 0; k < kSums; ++k) {
      const T* from = sums[k].weights + entry * heads_ + first_head_;
      weights[k] = kOneHead ? splat(*from) : load(from);
    }
    for_each([&](int v, int64_t at, auto lanes) {
      const Vec<T> value = read(at, lanes);
      for (size_t k = 0; k < kSums; ++k) {
        totals[k][v] =
            hn::MulAdd(kOneHead ? weights[k] : spread_[v](weights[k]), value, totals[k][v]);
      }
    });
  }

  std::array<HeadSpread<T>, kVectors> spread_;
  Part<T> last_lanes_;
  int64_t column_;
  int64_t heads_;
  int32_t first_head_;
};

template <int kVectors, bool kOneHead, class T, size_t kSums, class Rows>
HWY_NOINLINE HWY_FLATTEN void sum_group(const Tile tile, int64_t column,
                                        const WeightedSums<T, kSums> sums, const Rows rows,
                                        Workspace<T>& work) {
  const ColumnGroup<T, kSums, kVectors, kOneHead> group(work, column);
  for (int64_t row = 0; row < tile.rows; ++row) {
    group.sum_row(row, {tile.begin(row), tile.end(row)}, sums, rows);
  }
}

// Sums the widest group from `column` whose heads' weights fit one vector, and returns its end.
template <int kVectors, class T, size_t kSums, class Rows>
HWY_INLINE int64_t sum_widest_group(const Tile& tile, int64_t column,
                                    const WeightedSums<T, kSums>& sums, const Rows& rows,
                                    Workspace<T>& work) {
  const int32_t* head_of = work.head_of_column.data();
  const int64_t end = std::min(column + kVectors * kLanes<T>, work.heads * work.width);
  const int64_t heads = head_of[end - 1] - head_of[column] + 1;
  if constexpr (kVectors > 1) {
    if (end <= column + (kVectors - 1) * kLanes<T> || heads > kLanes<T>) {
      return sum_widest_group<kVectors - 1>(tile, column, sums, rows, work);
    }
  }
  if (heads == 1) {
    sum_group<kVectors, true>(tile, column, sums, rows, work);
  } else if constexpr (kLanes<T> > 1) {
    sum_group<kVectors, false>(tile, column, sums, rows, work);
  }
  return end;
}

/// `rows` is a GatheredRows, or anything else with its call operator and prefetch.
template <class T, size_t kSums, class Rows>
HWY_NOINLINE void gather_sum(const Tile& tile, const WeightedSums<T, kSums>& sums, const Rows& rows,
                             Workspace<T>& work) {
  constexpr int kMostVectors = kLanes < T >> 1 ? 4 : 1;
  for (int64_t column = 0; column < work.heads * work.width;) {
    column = sum_widest_group<kMostVectors>(tile, column, sums, rows, work);
  }
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
