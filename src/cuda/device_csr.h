#pragma once

#include <mutex>

#include "core/csr.h"
#include "cuda/queue.h"

namespace flashgat::cuda {

/// Sparse rows in a GPU's memory. Spare entries may follow those of the last row.
class SparseRows {
 public:
  struct Sizes {
    int64_t rows = 0;
    int64_t entries = 0;      ///< With the spares.
    int64_t longest_row = 0;  ///< An upper bound will do.
  };

  SparseRows() = default;

  /// Values become edge ids or the bits of floats.
  template <class V>
  static SparseRows upload(const Queue& queue, const Csr<V>& csr);

  /// Runs `keying`, whose `out` it sets, once for each entry, and sorts the entries into rows.
  template <class Keying>
  static SparseRows sort(const Queue& queue, Sizes sizes, Keying keying) {
    SparseRows sorted(queue, sizes);
    Array<uint32_t> keys;
    Array<Entry> entries;
    keying.out = {keys.resize(queue, 1, sizes.entries).data,
                  entries.resize(queue, 1, sizes.entries).data};
    queue.for_each(sizes.entries, keying);
    sorted.fill(queue, keying.out);
    return sorted;
  }

  const Sizes& sizes() const { return sizes_; }
  CsrView view() const {
    return {offsets_.row(0), entries_.row(0), owners_.row(0), static_cast<int32_t>(sizes_.rows)};
  }

 private:
  SparseRows(const Queue& queue, Sizes sizes);
  void fill(const Queue& queue, KeyedEntries unsorted);
  void find_owners(const Queue& queue);

  Sizes sizes_;
  Array<int32_t> offsets_;
  Array<Entry> entries_;
  Array<int32_t> owners_;
};

/// A sparse matrix with its transpose, which the GPU builds on first use.
class DeviceCsr final : public PlacedCsr {
 public:
  DeviceCsr(const Queue& queue, SparseRows by_row, int64_t cols, int64_t longest_column);
  template <class V>
  DeviceCsr(const Queue& queue, const Csr<V>& csr);

  const Queue& queue() const { return *queue_; }
  int64_t longest_column() const { return longest_column_; }
  const SparseRows& by_row() const { return by_row_; }
  const SparseRows& by_column() const;

 private:
  std::shared_ptr<const Queue> queue_;
  SparseRows by_row_;
  int64_t longest_column_;
  mutable std::once_flag transposed_;
  mutable SparseRows by_column_;
};

}  // namespace flashgat::cuda
