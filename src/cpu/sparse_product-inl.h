// Products with sparse features: only the non-zeros are dropped, and only the kept ones are used.
#if defined(FLASHGAT_CPU_SPARSE_PRODUCT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_SPARSE_PRODUCT_INL_H
#undef FLASHGAT_CPU_SPARSE_PRODUCT_INL_H
#else
#define FLASHGAT_CPU_SPARSE_PRODUCT_INL_H
#endif

#include "cpu/compress-inl.h"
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

// The ids of some node rows.
template <class T>
HWY_INLINE const int32_t* node_ids_of(const int32_t* rows, int64_t count, const RowDropout& mask,
                                      Workspace<T>& work) {
  if (mask.ids.empty()) return rows;
  int32_t* ids = work.mask_ids.reserve(count);
  const NodeId* id_of_row = mask.ids.data();
  for (int64_t i = 0; i < count; ++i) ids[i] = id_of_row[rows[i]];
  return ids;
}

// A copy of the tile with the entries that dropout keeps, among those with an index below `limit`.
template <SparseRows kRows, class T>
HWY_NOINLINE SparseTile<T> surviving_entries(const SparseTile<T> tile, const RowDropout dropout,
                                             int32_t limit, Workspace<T>& work) {
  using Mask = MaskGenerator<Tag<T>>;
  const Mask mask(dropout.dropout);
  const int32_t* others = kRows == SparseRows::nodes
                              ? tile.indices
                              : node_ids_of(tile.indices, tile.entries, dropout, work);
  int64_t* offsets = work.kept_offsets.reserve(tile.rows + 1);
  int32_t* indices = work.kept_indices.reserve(tile.entries);
  T* values = work.kept_values.reserve(tile.entries);

  int64_t kept = offsets[0] = 0;
  for (int64_t row = 0; row < tile.rows; ++row) {
    const int64_t own = tile.first_row + row;
    const auto own_bits = kRows == SparseRows::nodes ? mask.row(Mask::bits(dropout.id(own)))
                                                     : mask.column(Mask::bits(own));
    int64_t entry = tile.begin(row);
    int64_t end = tile.end(row);
    if constexpr (kRows == SparseRows::features) {
      while (end > entry && tile.indices[end - 1] >= limit) --end;  // a transpose is sorted
    }
    for (; entry < end; entry += kLanes<T>) {
      const auto other = Mask::bits_at(others + entry);
      const auto drops = kRows == SparseRows::nodes ? mask.drops(own_bits, mask.column(other))
                                                    : mask.drops(mask.row(other), own_bits);
      const auto present = hn::FirstN(Tag<T>(), std::min(end - entry, kLanes<T>));
      kept += keep_lanes<T>(
          hn::AndNot(drops, present),
          hn::LoadU(hn::RebindToSigned<typename Mask::BitsTag>(), tile.indices + entry),
          load(tile.values + entry) * mask.scale(), indices + kept, values + kept);
    }
    offsets[row + 1] = kept;
  }
  return {{tile.first_row, tile.rows, 0, kept, offsets, indices}, values};
}

// With a mask for each head, each entry has a weight for each head, as an edge has in attention.
template <SparseRows kRows, class T>
HWY_NOINLINE const T* weights_per_head(const SparseTile<T> tile, const SparseOperand& x,
                                       Workspace<T>& work) {
  const int32_t* owners = entry_owners(tile, work);
  const int32_t* nodes = kRows == SparseRows::nodes ? owners : tile.indices;
  const int32_t* features = kRows == SparseRows::nodes ? tile.indices : owners;
  return head_factors<T>(x.mask.dropout,
                         {tile.entries, node_ids_of(nodes, tile.entries, x.mask, work), features,
                          x.matrix->cols(), tile.values},
                         work);
}

/// out = dropout(x)·dense for rows of nodes, or dropout(x)ᵀ·dense for rows of features.
template <SparseRows kRows, class T>
void sparse_product(const SparseOperand& x, ConstView<T> dense, MatrixView<T> out) {
  const auto& matrix = static_cast<const TwoWayCsr<T>&>(*x.matrix);
  const Csr<T>& csr = kRows == SparseRows::nodes ? matrix.by_row() : matrix.by_column();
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
