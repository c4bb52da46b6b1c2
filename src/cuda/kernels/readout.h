// Pooling over graphs, and products of pairs of rows.
#pragma once

#include "cuda/kernels/sweep.h"

namespace flashgat::cuda {

/// A thread for each graph and column. With `gradients.nodes`, it is the backward pass.
struct PoolGraphs {
  CsrView members;
  Pool<float> pool;
  MatrixView<float> out;
  PoolGradients<float> gradients;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const int64_t graph = i / pool.nodes.cols;
    const int64_t column = i % pool.nodes.cols;
    const Entry* first = members.entries + members.offsets[graph];
    const Entry* end = members.entries + members.offsets[graph + 1];
    const float factor = pooling_factor(pool.kind, pool.scale, end - first);
    const auto value = [&](const Entry* node) { return pool.nodes.row(node->other)[column]; };
    if (!gradients.nodes) {
      float total = value(first);
      while (++first < end) total = pool_step(pool.kind, total, value(first));
      out.row(graph)[column] = total * factor;
      return;
    }
    const float pooled = gradients.pooled.row(graph)[column];
    float left = gradients.upstream.row(graph)[column] * factor;
    for (; first < end; ++first) {
      float& to = gradients.nodes.row(first->other)[column];
      const float own = pool_gradient(pool.kind, value(first), pooled, left);
      to = gradients.write == Write::accumulate ? to + own : own;
    }
  }
};

/// Eight lanes share a pair, so that each load fills a 32-byte sector.
struct MultiplyPairs {
  static constexpr int kLanesLog2 = 3;

  CsrView pairs;
  int64_t count;
  PairProducts<float> step;
  float* scores;

  FLASHGAT_DEVICE void operator()() const {
    const int64_t pair = std::min(thread_number() >> kLanesLog2, count - 1);
    const Entry entry = pairs.entries[pair];
    const float* own = step.nodes.row(pairs.row_of(pair));
    const float* other = step.nodes.row(entry.other);
    float sum = 0;
    for (int64_t c = thread_number() % (1 << kLanesLog2); c < step.nodes.cols; c += 1 << kLanesLog2)
      sum += own[c] * other[c];
    sum = sum_lanes(sum, kLanesLog2);
    if (thread_number() == pair << kLanesLog2) scores[entry.value] = sum + *step.bias;
  }
};

}  // namespace flashgat::cuda
