// What the fused attention kernels take and give.
// S senders, R receivers, E edges of the original graph, H heads of width C, D edge features.
#pragma once

#include <array>

#include "flashgat/layer_options.h"
#include "flashgat/matrix.h"
#include "graph/block.h"
#include "ops/dropout.h"
#include "ops/memory.h"

namespace flashgat {

/// The differentiable operands of attention: read-only as inputs, writable as their gradients.
/// A gradient is overwritten, and is left out if its view is empty.
template <class T>
struct AttentionOperands {
  MatrixView<T> senders;  ///< [S, H·C], projected
  /// [R, H·C]. If empty, the receivers are the first senders, and so are their gradients.
  MatrixView<T> receivers;

  MatrixView<T> sender_vector;    ///< [1, H·C]; GATv2's only vector
  MatrixView<T> receiver_vector;  ///< [1, H·C], GAT
  MatrixView<T> score_bias;       ///< [2, H], GAT, optional

  MatrixView<T> edge_weights;     ///< [E, 1], optional: multiplies attention after its dropout
  MatrixView<T> edge_features;    ///< [E, D], optional: enters the score
  MatrixView<T> edge_projection;  ///< [D, H·C]
  MatrixView<T> edge_vector;      ///< [1, H·C], GAT

  MatrixView<T> residual;  ///< [R, H·C], or [R, C] with averaged heads; optional
  MatrixView<T> bias;      ///< [1, H·C], or [1, C] with averaged heads; optional
};

template <class T>
struct Attention : AttentionOperands<const T> {
  const PlacedBlock* block = nullptr;
  int heads = 1;
  int width = 1;
  Score score = Score::gat;  ///< gat or gatv2
  T slope = 0;
  Dropout attention_dropout;
  Dropout message_dropout;
  bool average_heads = false;
  Activation activation = Activation::none;

  int64_t row_width() const { return int64_t{heads} * width; }
  ConstView<T> receiver_rows() const {
    return this->receivers ? this->receivers : this->senders.row_range(0, block->receiver_count());
  }
};

template <class T>
struct AttentionResults {
  MatrixView<T> output;   ///< [R, H·C] or [R, C]
  MatrixView<T> weights;  ///< [E, H] by edge id, after dropout and edge weights; optional
};

/// What the forward pass leaves for the backward pass. Without edge values, none of it grows with
/// the number of edges.
template <class T>
struct AttentionRecord {
  bool for_backward = false;  ///< Set by the caller. If false, only working space is kept.

  Array<T> sum;       ///< [R, H·C], before residual, bias and activation
  Array<T> log_sum;   ///< [R, H], the log-sum-exp of each receiver's scores; a GPU keeps two terms
  Array<T> messages;  ///< [S, H·C], the senders after message dropout, if there is any

  // GAT only.
  Array<T> sender_scores;    ///< [S, H]
  Array<T> receiver_scores;  ///< [R, H]
  Array<T> edge_directions;  ///< [D, H], each edge feature's effect on each head's score
  Array<T> edge_scores;      ///< [E, H]
  Array<T> tilt;             ///< [R, H·C], the derivative of `sum` by the receiver's score
};

/// Working space of the backward pass, which a caller may keep to avoid allocations.
template <class T>
struct AttentionScratch {
  Array<T> grad_sum;              ///< [R, H·C]
  Array<T> receiver_terms;        ///< [R, ≥ 3H]
  Array<T> grad_receivers;        ///< [R, H] for GAT, [R, H·C] for GATv2
  Array<T> grad_edge_scores;      ///< [E, H]
  Array<T> grad_edge_directions;  ///< [D, H]
  Matrix<T> partial_bias;         ///< From here on, a row of sums for each of the CPU's tasks.
  std::array<Matrix<T>, 2> partial_vectors;
  std::array<Matrix<T>, 2> partial_score_biases;
  Matrix<T> partial_edge_projection;
};

template <class T>
struct AttentionBackward {
  const Attention<T>& attention;
  const AttentionRecord<T>& record;
  AttentionResults<const T> upstream;  ///< The gradients of the results.
  AttentionOperands<T> gradients;
  AttentionScratch<T>& scratch;
};

}  // namespace flashgat
