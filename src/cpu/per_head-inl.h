// Arrays with one number for each head of each edge or row, packed as [items, H]. Packed like
// this, element-wise work such as exp fills every lane whatever H and the degrees are.
#if defined(FLASHGAT_CPU_PER_HEAD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_PER_HEAD_INL_H
#undef FLASHGAT_CPU_PER_HEAD_INL_H
#else
#define FLASHGAT_CPU_PER_HEAD_INL_H
#endif

#include <limits>

#include "cpu/simd-inl.h"
#include "cpu/tiles.h"
#include "cpu/workspace.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// Long rows are summed in runs of this many entries, which keeps a hub's rounding error small.
constexpr int64_t kRun = 1024;

/// Calls body(d) with the kind of vector for so many heads. A narrow one straddles fewer cache
/// lines.
template <class T, class Body>
HWY_INLINE void with_head_vectors(int64_t heads, const Body& body) {
  if (heads <= 4) return body(Tag<T, 4>());
  body(Tag<T, 8>());
}

/// Calls body(d, item, head) for vectors of type d that cover each item's heads. They may reach
/// into the next item, which is harmless since items come in order and overwrite the excess.
template <class D, class Body>
HWY_INLINE void for_each_item_of(D d, int64_t items, int64_t heads, const Body body) {
  constexpr int64_t kStep = hn::MaxLanes(D());
  if (heads <= kStep) {
    for (int64_t item = 0; item < items; ++item) body(d, item, int64_t{0});
    return;
  }
  for (int64_t item = 0; item < items; ++item) {
    for (int64_t head = 0; head < heads; head += kStep) body(d, item, head);
  }
}

template <class T, class Body>
HWY_INLINE void for_each_item(int64_t items, int64_t heads, const Body body) {
  with_head_vectors<T>(heads, [&](auto d) { for_each_item_of(d, items, heads, body); });
}

/// out[item] = table[index[item]]. The table must be a Matrix of ours, for its spare bytes.
template <class T, class Index>
HWY_NOINLINE void gather_heads(ConstView<T> table, const Index* index, int64_t items, T* out) {
  for_each_item<T>(items, table.cols, [=](auto d, int64_t item, int64_t head) {
    hn::StoreU(hn::LoadU(d, table.row(index[item]) + head), d, out + item * table.cols + head);
  });
}

/// out[item, head] = value(item)
template <class T, class Value>
HWY_INLINE void repeat_for_heads(int64_t items, int64_t heads, T* out, const Value value) {
  for_each_item<T>(items, heads, [=](auto d, int64_t item, int64_t head) {
    hn::StoreU(hn::Set(d, value(item)), d, out + item * heads + head);
  });
}

/// For each entry of a tile, the number of its row in the whole matrix. With it, loops over edges
/// need no inner loop over a row, whose length the branch predictor cannot know.
template <class T>
HWY_NOINLINE const int32_t* entry_owners(const Tile tile, Workspace<T>& work) {
  const hn::Rebind<int32_t, Tag<T>> d;
  int32_t* owners = work.owners.reserve(tile.entries);
  for (int64_t row = 0; row < tile.rows; ++row) {
    const auto owner = hn::Set(d, static_cast<int32_t>(tile.first_row + row));
    const int64_t end = tile.end(row);
    int64_t entry = tile.begin(row);
    do {
      hn::StoreU(owner, d, owners + entry);
      entry += kLanes<T>;
    } while (entry < end);
  }
  return owners;
}

/// out[k][row] = the sum of in[k] over the row's entries.
template <class T, size_t kArrays>
HWY_NOINLINE HWY_FLATTEN void sum_rows(const Tile tile, int64_t heads,
                                       const std::array<const T*, kArrays> in,
                                       const std::array<T*, kArrays> out) {
  for_each_item<T>(tile.rows, heads, [=](auto d, int64_t row, int64_t head) {
    std::array<hn::Vec<decltype(d)>, kArrays> total;
    unrolled<kArrays>([&](auto k) { total[k] = hn::Zero(d); });
    for (int64_t entry = tile.begin(row), end = tile.end(row); entry < end;) {
      decltype(total) run;
      unrolled<kArrays>([&](auto k) { run[k] = hn::Zero(d); });
      for (const int64_t stop = std::min(end, entry + kRun); entry < stop; ++entry) {
        unrolled<kArrays>([&](auto k) { run[k] += hn::LoadU(d, in[k] + entry * heads + head); });
      }
      unrolled<kArrays>([&](auto k) { total[k] += run[k]; });
    }
    unrolled<kArrays>([&](auto k) { hn::StoreU(total[k], d, out[k] + row * heads + head); });
  });
}

template <class T>
HWY_NOINLINE void max_rows(const Tile tile, int64_t heads, const T* in, T* out) {
  for_each_item<T>(tile.rows, heads, [=](auto d, int64_t row, int64_t head) {
    auto largest = hn::Set(d, std::numeric_limits<T>::lowest());
    for (int64_t entry = tile.begin(row); entry < tile.end(row); ++entry) {
      largest = hn::Max(largest, hn::LoadU(d, in + entry * heads + head));
    }
    hn::StoreU(largest, d, out + row * heads + head);
  });
}

/// Copies packed per-row values into a matrix whose other rows belong to other threads.
template <class T>
HWY_NOINLINE void store_rows(const T* packed, const MatrixView<T> out) {
  if (out.stride == out.cols) return copy_exactly(packed, out.size(), out.data);
  for (int64_t row = 0; row < out.rows; ++row) {
    copy_exactly(packed + row * out.cols, out.cols, out.row(row));
  }
}

/// Hands each lane of one vector of an [H·C] row the number that belongs to the lane's head.
/// One permutation does this for any H and C, so no width needs padding or a kernel of its own.
template <class T>
class HeadSpread {
 public:
  HeadSpread() = default;
  /// For the vector at `column`, from an array that starts at head `first_head`.
  HWY_INLINE HeadSpread(Workspace<T>& work, int64_t column, int32_t first_head) {
    if constexpr (kLanes < T >> 1) {
      const hn::RebindToSigned<Tag<T>> d;
      const auto heads = hn::LoadU(d, work.head_of_column.data() + column);
      lanes_ = hn::IndicesFromVec(Tag<T>(), heads - hn::Set(d, first_head));
    }
  }

  HWY_INLINE Vec<T> operator()(Vec<T> per_head) const {
    if constexpr (kLanes < T >> 1) return hn::TableLookupLanes(per_head, lanes_);
    return per_head;
  }

 private:
  decltype(hn::IndicesFromVec(Tag<T>(), hn::Zero(hn::RebindToSigned<Tag<T>>()))) lanes_ = {};
};

/// Calls body(column, lanes, spread) for each vector of an [H·C] row, where spread(array, row)
/// reads the matching heads of a packed per-row array.
template <class T, class Body>
HWY_INLINE void for_each_column_vector(Workspace<T>& work, const Body& body) {
  const int64_t heads = work.heads;
  for_each_vector<T>(heads * work.width, [&](int64_t column, auto lanes) {
    const int32_t first_head = work.head_of_column.data()[column];
    const HeadSpread<T> spread(work, column, first_head);
    body(column, lanes, [=](const T* packed, int64_t row) {
      return spread(load(packed + row * heads + first_head));
    });
  });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
