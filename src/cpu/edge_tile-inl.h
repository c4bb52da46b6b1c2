// A tile of a block's edges, which looks the same whichever side its rows are.
#if defined(FLASHGAT_CPU_EDGE_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_EDGE_TILE_INL_H
#undef FLASHGAT_CPU_EDGE_TILE_INL_H
#else
#define FLASHGAT_CPU_EDGE_TILE_INL_H
#endif

#include "cpu/dropout-inl.h"
#include "cpu/gather_sum-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

enum Side { kSenders = 0, kReceivers = 1 };

struct EdgeTile : Tile {
  Side side;  ///< What its rows are.
  const int32_t* senders;
  const int32_t* receivers;
  const EdgeId* ids;
};

inline const Adjacency& edges_by(Side side, const Block& block) {
  return side == kSenders ? block.by_sender() : block.by_receiver();
}

/// One pass over all edges, grouped by one side.
template <class T>
class EdgeSweep {
 public:
  EdgeSweep(const Attention<T>& attention, Side side)
      : attention_(attention),
        edges_(edges_by(side, static_cast<const Block&>(*attention.block))),
        side_(side),
        sweep_(edges_, edges_.rows(), attention.heads, attention.row_width()) {}

  int tasks() const { return sweep_.tasks(); }

  /// Calls body(tile, workspace, task), in parallel.
  template <class Body>
  void run(const Body& body) const {
    run_rows([&](const Tile& tile, Workspace<T>& work, int task) {
      const int32_t* owners = entry_owners(tile, work);
      const bool by_sender = side_ == kSenders;
      body(EdgeTile{tile, side_, by_sender ? owners : tile.indices,
                    by_sender ? tile.indices : owners, edges_.values.data() + tile.first_entry},
           work, task);
    });
  }

  /// The same for a body that does not look at edges.
  template <class Body>
  void run_rows(const Body& body) const {
    sweep_.run([&](const Tile& tile, int task) {
      body(tile, workspace<T>(attention_.heads, attention_.width), task);
    });
  }

 private:
  const Attention<T>& attention_;
  const Adjacency& edges_;
  Side side_;
  Sweep sweep_;
};

/// Attention dropout's factor for each edge and head, or null if there is no dropout.
template <class T>
HWY_NOINLINE T* dropout_factors(const Attention<T>& attention, const EdgeTile& tile,
                                Workspace<T>& work) {
  if (!attention.attention_dropout.active()) return nullptr;
  int32_t* ids = work.mask_ids.reserve(tile.entries);
  std::transform(tile.ids, tile.ids + tile.entries, ids, [](EdgeId edge) { return mask_id(edge); });
  return head_factors<T>(attention.attention_dropout, {tile.entries, ids}, work);
}

/// The dropout factors times the edge weights, or null if there are neither.
template <class T>
HWY_NOINLINE const T* edge_factors(const Attention<T>& attention, const EdgeTile& tile,
                                   Workspace<T>& work) {
  const T* dropped = dropout_factors(attention, tile, work);
  if (!attention.edge_weights) return dropped;
  const int64_t count = tile.entries * work.heads;
  T* factors = work.factors.reserve(count);
  T* weights = dropped == nullptr ? factors : work.gathered.reserve(count);
  repeat_for_heads(tile.entries, work.heads, weights,
                   [given = attention.edge_weights, ids = tile.ids](int64_t edge) {
                     return *given.row(ids[edge]);
                   });
  if (dropped != nullptr) {
    fill_padded(factors, count, [=](int64_t i) { return load(dropped + i) * load(weights + i); });
  }
  return factors;
}

/// `value` times the factors at i, if there are any.
template <class T>
HWY_INLINE Vec<T> with_factors(Vec<T> value, const T* factors, int64_t i) {
  return factors == nullptr ? value : value * load(factors + i);
}

/// The rows that attention sums.
template <class T>
ConstView<T> messages(const Attention<T>& attention, const AttentionRecord<T>& record) {
  return attention.message_dropout.active() ? record.messages.view() : attention.senders;
}

template <class T>
RowDropout message_mask(const Attention<T>& attention) {
  return {attention.message_dropout, attention.block->node_ids()};
}

/// Lets a single row stand for every row of a matrix.
template <class T>
ConstView<T> repeated(ConstView<T> row) {
  return {row.data, 1, row.cols, 0};
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
