// Products with sparse features: only the non-zeros are dropped, and only the kept ones are used.
#if defined(FLASHGAT_CPU_SPARSE_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_SPARSE_PRODUCT_INL_H
#undef FLASHGAT_CPU_SPARSE_PRODUCT_INL_H
#else
#define FLASHGAT_CPU_SPARSE_PRODUCT_INL_H
#endif

#include "cpu/dropout-inl.h"
#include "cpu/gather_sum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// Whether a tile's rows are nodes and its indices features, or the reverse.
enum class SparseRows { nodes, features };

template <class T>
struct SparseTile : Tile {
  const T* values = nullptr;
};

// The node id of each entry of a tile whose indices are node rows.
template <class T>
HWY_INLINE const int32_t* node_ids_of(const Tile& tile, const RowDropout& mask,
                                      Workspace<T>& work) {
  if (mask.ids.empty()) return tile.indices;
  int32_t* ids = work.owners.reserve(tile.entries);
  const NodeId* id_of_row = mask.ids.data();
  for (int64_t entry = 0, end = tile.entries; entry < end; ++entry) {
    ids[entry] = id_of_row[tile.indices[entry]];
  }
  return ids;
}

// For each mask of eight lanes, the lanes that it has. Below AVX-512 this stands in for Highway
// 1.0.3's Compress, which copies its own table to the stack in every call.
inline constexpr auto kLanesOfMask = [] {
  std::array<std::array<uint8_t, 8>, 256> table = {};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    for (uint8_t lane = 0, count = 0; lane < 8; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][count++] = lane;
    }
  }
  return table;
}();

// Appends the chosen lanes to the kept entries, and returns how many they are.
template <class T>
HWY_INLINE int64_t keep_lanes(hn::Mask<Tag<T>> chosen, const int32_t* indices, Vec<T> values,
                              int32_t* kept_indices, T* kept_values) {
  const hn::RebindToSigned<Tag<T>> d;
  if constexpr (kLanes<T> == 1) {
    *kept_indices = *indices;
    store<T>(values, kept_values);
  } else if constexpr (kLanes<T> <= 8) {
    std::array<uint8_t, 8> bits;
    hn::StoreMaskBits(Tag<T>(), chosen, bits.data());
    const auto lanes =
        hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, Tag<T>>(), kLanesOfMask[bits[0]].data()));
    hn::StoreU(hn::TableLookupLanes(hn::LoadU(d, indices), hn::IndicesFromVec(d, lanes)), d,
               kept_indices);
    store<T>(hn::TableLookupLanes(values, hn::IndicesFromVec(Tag<T>(), lanes)), kept_values);
  } else {
    hn::StoreU(hn::Compress(hn::LoadU(d, indices), hn::RebindMask(d, chosen)), d, kept_indices);
    store<T>(hn::Compress(values, chosen), kept_values);
  }
  return static_cast<int64_t>(hn::CountTrue(Tag<T>(), chosen));
}

// A copy of the tile with the entries that dropout keeps, among those with an index below `limit`.
template <SparseRows kRows, class T>
HWY_NOINLINE SparseTile<T> surviving_entries(const SparseTile<T> tile, const RowDropout dropout,
                                             int32_t limit, Workspace<T>& work) {
  const MaskGenerator<T> mask(dropout.dropout);
  const typename MaskGenerator<T>::BitsTag d;
  const hn::RebindToSigned<decltype(d)> ints;
  const int32_t* ids = kRows == SparseRows::nodes ? nullptr : node_ids_of(tile, dropout, work);
  int64_t* offsets = work.kept_offsets.reserve(tile.rows + 1);
  int32_t* indices = work.kept_indices.reserve(tile.entries);
  T* values = work.kept_values.reserve(tile.entries);

  int64_t kept = offsets[0] = 0;
  for (int64_t row = 0; row < tile.rows; ++row) {
    const int64_t own = tile.first_row + row;
    const auto own_bits = kRows == SparseRows::nodes ? mask.row(hn::Set(d, dropout.id(own)))
                                                     : hn::Set(d, static_cast<uint32_t>(own));
    int64_t entry = tile.begin(row);
    int64_t end = tile.end(row);
    if constexpr (kRows == SparseRows::features) {
      while (end > entry && tile.indices[end - 1] >= limit) --end;  // a transpose is sorted
    }
    for (; entry < end; entry += kLanes<T>) {
      const auto keeps =
          kRows == SparseRows::nodes
              ? mask.keeps(own_bits, hn::BitCast(d, hn::LoadU(ints, tile.indices + entry)))
              : mask.keeps(mask.row(hn::BitCast(d, hn::LoadU(ints, ids + entry))), own_bits);
      const auto present = hn::FirstN(Tag<T>(), std::min(end - entry, kLanes<T>));
      kept +=
          keep_lanes<T>(hn::And(keeps, present), tile.indices + entry,
                        load(tile.values + entry) * mask.scale(), indices + kept, values + kept);
    }
    offsets[row + 1] = kept;
  }
  return {{tile.first_row, tile.rows, 0, kept, offsets, indices}, values};
}

// With a mask for each head, each entry has a weight for each head, as an edge has in attention.
template <SparseRows kRows, class T>
HWY_NOINLINE const T* weights_per_head(const SparseTile<T> tile, const SparseOperand<T>& x,
                                       Workspace<T>& work) {
  const int32_t* owners = entry_owners(tile, work);
  const int32_t* nodes = kRows == SparseRows::nodes ? owners : tile.indices;
  const int32_t* features = kRows == SparseRows::nodes ? tile.indices : owners;
  const auto site = [=, mask = x.mask](int64_t entry) {
    return MaskSite{mask.id(nodes[entry]), static_cast<uint32_t>(features[entry])};
  };
  const auto feature_count = static_cast<uint32_t>(x.matrix->by_row().cols);
  const T* factors = head_factors(x.mask.dropout, tile.entries, feature_count, site, work);

  T* weights = work.weights.reserve(tile.entries * x.masks);
  repeat_for_heads(tile.entries, x.masks, weights,
                   [=](int64_t entry) { return tile.values[entry]; });
  fill_padded(weights, tile.entries * x.masks,
              [=](int64_t i) { return load(weights + i) * load(factors + i); });
  return weights;
}

/// out = dropout(x)·dense for rows of nodes, or dropout(x)ᵀ·dense for rows of features.
template <SparseRows kRows, class T>
void sparse_product(const SparseOperand<T>& x, ConstView<T> dense, MatrixView<T> out) {
  const Csr<T>& csr = kRows == SparseRows::nodes ? x.matrix->by_row() : x.matrix->by_column();
  const bool per_head = x.masks > 1 && x.mask.dropout.active();
  const int64_t heads = per_head ? x.masks : 1;
  const RowDropout shared_mask = per_head ? RowDropout() : x.mask;
  const bool cuts_rows = kRows == SparseRows::features && x.rows < csr.cols;

  Sweep(csr, out.rows, heads, out.cols).run([&](const Tile& all, int /*task*/) {
    Workspace<T>& work = workspace<T>(heads, out.cols / heads);
    SparseTile<T> tile = {all, csr.values.data() + all.first_entry};
    if (shared_mask.dropout.active() || cuts_rows) {
      tile = surviving_entries<kRows>(tile, shared_mask, static_cast<int32_t>(x.rows), work);
    }
    const T* weights = per_head ? weights_per_head<kRows>(tile, x, work) : tile.values;
    gather_sum<T, 1>(tile, {{{weights, tile.of(out)}}}, GatheredRows<T>(dense, tile.indices), work);
  });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
