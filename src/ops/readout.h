// From the rows of nodes to those of graphs, or to the scores of pairs.
#pragma once

#include "flashgat/matrix.h"
#include "flashgat/pooling.h"
#include "ops/scalars.h"

namespace flashgat {

class PlacedBlock;

/// The block has a receiver for each graph, and one edge from each node. No graph is empty.
template <class T>
struct Pool {
  const PlacedBlock* members = nullptr;
  ConstView<T> nodes;
  Pooling kind = Pooling::mean;  ///< Not attention.
  T scale = 1;                   ///< Of a sum.
};

/// What the total of a graph's rows is multiplied by.
template <class T>
constexpr T pooling_factor(Pooling kind, T scale, int64_t nodes) {
  return kind == Pooling::mean ? 1 / static_cast<T>(nodes) : kind == Pooling::sum ? scale : 1;
}

/// Of several largest values, the first takes the gradient.
template <class T>
struct PoolGradients {
  ConstView<T> pooled;
  ConstView<T> upstream;
  MatrixView<T> nodes;
  Write write = Write::overwrite;
};

/// Each edge of the block is a pair, whose score is the product of its ends' rows plus the bias.
template <class T>
struct PairProducts {
  const PlacedBlock* pairs = nullptr;
  ConstView<T> nodes;
  const T* bias = nullptr;
};

template <class T>
struct PairGradients {
  const T* upstream = nullptr;  ///< By edge id.
  MatrixView<T> nodes;
  T* bias = nullptr;
};

}  // namespace flashgat
