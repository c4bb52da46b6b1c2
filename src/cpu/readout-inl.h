// Pooling over graphs, and products of pairs of rows.
#if defined(FLASHGAT_CPU_READOUT_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_READOUT_INL_H
#undef FLASHGAT_CPU_READOUT_INL_H
#else
#define FLASHGAT_CPU_READOUT_INL_H
#endif

#include "cpu/dropout-inl.h"
#include "cpu/gather_sum-inl.h"
#include "cpu/partial_sums.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

// Calls body(kind, graph, its nodes, the total's factor). The kind is max or sum, as a constant, so
// that its test leaves the loops.
template <class T, class Body>
void for_each_graph(const Pool<T> pool, const Body body) {
  const Adjacency& members = static_cast<const Block&>(*pool.members).by_receiver();
  Sweep(members, members.rows(), 1, pool.nodes.cols).run([&](const Tile& tile, int) HWY_FLATTEN {
    const Body copy = body;  // which cannot alias the stores
    for (int64_t graph = tile.first_row; graph < tile.first_row + tile.rows; ++graph) {
      const std::span<const NodeId> nodes = row_indices(members, graph);
      const Vec<T> factor = splat(pooling_factor(pool.kind, pool.scale, std::ssize(nodes)));
      if (pool.kind == Pooling::max) {
        copy(Pooling::max, graph, nodes, factor);
      } else {
        copy(Pooling::sum, graph, nodes, factor);
      }
    }
  });
}

template <class T>
void pool_graphs(const Pool<T> pool, const MatrixView<T> out) {
  for_each_graph(pool, [=](Pooling kind, int64_t graph, auto nodes, Vec<T> factor) {
    for_each_vector<T>(out.cols, [=](int64_t c, auto lanes) {
      Vec<T> total = lanes.load(pool.nodes.row(nodes[0]) + c);
      for (const NodeId node : nodes.subspan(1))
        total = pool_step(kind, total, lanes.load(pool.nodes.row(node) + c));
      lanes.store(total * factor, out.row(graph) + c);
    });
  });
}

template <class T>
void pool_graphs_backward(const Pool<T> pool, const PoolGradients<T> grad) {
  for_each_graph(pool, [=](Pooling kind, int64_t graph, auto nodes, Vec<T> factor) {
    for_each_vector<T>(pool.nodes.cols, [=](int64_t c, auto lanes) {
      const Vec<T> pooled = lanes.load(grad.pooled.row(graph) + c);
      Vec<T> left = lanes.load(grad.upstream.row(graph) + c) * factor;
      for (const NodeId node : nodes) {
        T* to = grad.nodes.row(node) + c;
        const Vec<T> own = pool_gradient(kind, lanes.load(pool.nodes.row(node) + c), pooled, left);
        lanes.store(grad.write == Write::accumulate ? own + lanes.load(to) : own, to);
      }
    });
  });
}

template <class T>
void multiply_pairs(const PairProducts<T> step, T* scores) {
  const Adjacency& pairs = static_cast<const Block&>(*step.pairs).by_receiver();
  const int64_t width = step.nodes.cols;
  Sweep(pairs, pairs.rows(), 1, width).run([&](const Tile tile, int) HWY_FLATTEN {
    const GatheredRows<T> others(step.nodes, tile.indices);
    const EdgeId* ids = pairs.values.data() + tile.first_entry;
    const T bias = *step.bias;
    for (int64_t row = 0; row < tile.rows; ++row) {
      const T* own = step.nodes.row(tile.first_row + row);
      for (int64_t entry = tile.begin(row), end = tile.end(row); entry < end; ++entry) {
        others.prefetch(entry, 0, width);
        const auto other = others(entry, 0);
        Vec<T> sum = splat<T>(0);
        for_each_vector<T>(width, [&](int64_t c, auto lanes) {
          sum = hn::MulAdd(lanes.load(own + c), other(c, lanes), sum);
        });
        scores[ids[entry]] = sum_lanes<T>(sum) + bias;
      }
    }
  });
}

// Each row gathers from its partners: first those that send to it, then those it sends to.
template <class T>
void multiply_pairs_backward(const PairProducts<T>& step, const PairGradients<T>& grad) {
  const auto& block = static_cast<const Block&>(*step.pairs);
  const int64_t width = step.nodes.cols;
  for (const Adjacency* pairs : {&block.by_receiver(), &block.by_sender()}) {
    const bool first = pairs == &block.by_receiver();
    const Sweep sweep(*pairs, pairs->rows(), 1, width);
    const PartialSums<T> bias(Workspace<T>::of_this_thread().column_sums, sweep.tasks(), 1);
    sweep.run([&](const Tile& tile, int task) {
      Workspace<T>& work = workspace<T>(1, width);
      T* weights = work.weights.reserve(tile.entries);
      const EdgeId* ids = pairs->values.data() + tile.first_entry;
      T total = 0;
      for (int64_t i = 0; i < tile.entries; ++i) total += weights[i] = grad.upstream[ids[i]];
      *bias.of(task) += total;
      const MatrixView<T> out = tile.of(grad.nodes);
      const MatrixView<T> sums = first ? out : work.wide_rows.matrix(tile.rows, width);
      gather_sum<T, 1>(tile, {{{weights, sums}}}, GatheredRows<T>(step.nodes, tile.indices), work);
      if (!first) drop_rows<T>(sums, {}, out, Write::accumulate, {0, tile.rows});
    });
    if (first) *grad.bias = *bias.total();
  }
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
