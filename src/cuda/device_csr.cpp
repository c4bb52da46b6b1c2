#include "cuda/device_csr.h"

#include <bit>

namespace flashgat::cuda {
namespace {

uint32_t value_bits(float value) { return std::bit_cast<uint32_t>(value); }
uint32_t value_bits(EdgeId edge) { return static_cast<uint32_t>(edge); }

template <class V>
int64_t longest_column_of(const Csr<V>& csr) {
  std::vector<int32_t> counts(csr.cols + 1);
  for (const int32_t column : csr.indices) ++counts[column];
  return std::ranges::max(counts);
}

}  // namespace

SparseRows::SparseRows(const Queue& queue, Sizes sizes) : sizes_(sizes) {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max() - kBlockThreads;
  require(sizes.entries <= kMost && sizes.rows <= kMost,
          "a GPU takes at most {} nodes, edges or non-zero features, got {}; use the CPU", kMost,
          std::max(sizes.entries, sizes.rows));
  offsets_.resize(queue, 1, sizes.rows + 1);
  entries_.resize(queue, 1, sizes.entries);
}

template <class V>
SparseRows SparseRows::upload(const Queue& queue, const Csr<V>& csr) {
  SparseRows placed(queue, {csr.rows(), csr.entries()});
  for (int64_t row = 0; row < csr.rows(); ++row) {
    placed.sizes_.longest_row = std::max(placed.sizes_.longest_row, csr.row_size(row));
  }
  const std::vector<int32_t> offsets(csr.offsets.begin(), csr.offsets.end());
  queue.upload(offsets.data(), placed.offsets_.row(0), std::span(offsets).size_bytes());

  constexpr int64_t kPiece = 1 << 20;  // so that the host holds no second copy
  std::vector<Entry> piece;
  for (int64_t first = 0; first < csr.entries(); first += kPiece) {
    piece.resize(std::min(kPiece, csr.entries() - first));
    for (int64_t i = 0; i < std::ssize(piece); ++i) {
      piece[i] = {csr.indices[first + i], value_bits(csr.values[first + i])};
    }
    queue.upload(piece.data(), placed.entries_.row(0) + first, std::span(piece).size_bytes());
  }
  placed.find_owners(queue);
  return placed;
}

void SparseRows::fill(const Queue& queue, KeyedEntries unsorted) {
  const auto count = static_cast<int32_t>(sizes_.entries);
  Array<uint32_t> keys;
  keys.resize(queue, 1, count);
  if (count > 0) {
    queue.driver().run(
        Sort{unsorted.keys, reinterpret_cast<const uint64_t*>(unsorted.entries), keys.row(0),
             reinterpret_cast<uint64_t*>(entries_.row(0)), count,
             static_cast<int>(std::bit_width(static_cast<uint64_t>(sizes_.rows | 1)))});
  }
  queue.for_each(sizes_.rows + 1, FindOffsets{keys.row(0), count, offsets_.row(0)});
  find_owners(queue);
}

void SparseRows::find_owners(const Queue& queue) {
  const MatrixView<int32_t> owners = owners_.resize(queue, 1, sizes_.entries >> kOwnerStepLog2);
  queue.for_each(owners.cols, FindOwners{view(), owners.data});
}

DeviceCsr::DeviceCsr(const Queue& queue, SparseRows by_row, int64_t cols, int64_t longest_column)
    : PlacedCsr(by_row.sizes().rows, cols, by_row.sizes().entries),
      queue_(queue.shared_from_this()),
      by_row_(std::move(by_row)),
      longest_column_(longest_column) {}

template <class V>
DeviceCsr::DeviceCsr(const Queue& queue, const Csr<V>& csr)
    : DeviceCsr(queue, SparseRows::upload(queue, csr), csr.cols, longest_column_of(csr)) {}

template DeviceCsr::DeviceCsr(const Queue&, const Csr<float>&);
template DeviceCsr::DeviceCsr(const Queue&, const Csr<EdgeId>&);

const SparseRows& DeviceCsr::by_column() const {
  std::call_once(transposed_, [this] {
    by_column_ = SparseRows::sort(*queue_, {cols(), entries(), longest_column_},
                                  KeyByColumn{by_row_.view(), cols()});
  });
  return by_column_;
}

}  // namespace flashgat::cuda
