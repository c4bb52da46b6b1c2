// The attention layer. It has no state: a call names its parameters and inputs, and the caller
// owns the record that the forward pass leaves for the backward pass.
#pragma once

#include <memory>
#include <optional>

#include "flashgat/parameters.h"
#include "nn/projection.h"

namespace flashgat {

/// A layer's dropout sites. Each derives its key from the call's.
enum class DropoutSite { features, receiver_features, attention, messages };

template <class T>
struct LayerRecord {
  AttentionRecord<T> attention;

  Array<T> dropped_senders;  ///< The inputs after dropout, if they are dense and have one mask.
  Array<T> dropped_receivers;
  Array<T> senders;  ///< Projected, as are the next two.
  Array<T> receivers;
  Array<T> residual;

  Array<T> zero_vector;  ///< Constant attention is GAT with both vectors 0.
  Array<T> scratch;

  Array<T> before_norm;  ///< If there is a norm, or an activation without attention.
  Array<T> moments;

  // With several samples: the graph and its edge values, once for each.
  std::shared_ptr<const PlacedBlock> interleaved;
  Array<T> edge_weights;
  Array<T> edge_features;
};

/// Working space of the backward pass. The matrices are gradients of those in the record.
template <class T>
struct LayerScratch {
  AttentionScratch<T> attention;
  Array<T> senders;
  Array<T> receivers;
  Array<T> residual;
  Array<T> edge_weights;
  Array<T> edge_features;
  Array<T> projection;
  Array<T> before_norm;
};

/// Where gradients are written. Those of the inputs are left out if their views are empty.
template <class T>
struct GradientViews {
  Parameters<T> parameters;
  MatrixView<T> senders;
  MatrixView<T> receivers;
  MatrixView<T> edge_weights;
  MatrixView<T> edge_features;
};

template <class T>
struct LayerCall {
  const Backend<T>* backend = nullptr;
  LayerOptions options;
  Parameters<const T> parameters;
  const PlacedBlock* block = nullptr;

  NodeRows<T> senders;
  ConstView<T> receivers;  ///< If empty, the receivers are the first senders.
  ConstView<T> edge_weights;
  ConstView<T> edge_features;
  int samples = 1;
  std::optional<RandomKey> dropout_key;  ///< Dropout is off without one.

  /// Without attention, the block only gives the rows' ids, and there may be fewer rows than it
  /// has.
  bool attends() const { return options.score != Score::none; }
  int64_t output_rows() const {
    return attends() ? block->receiver_count() * samples : senders.dense.rows;
  }
  int64_t attention_rows() const { return block->graph_edges() * samples; }

  /// Throws if the inputs do not fit the options and the block.
  void check() const;

  /// Set record.attention.for_backward first if `backward` is to follow.
  void forward(LayerRecord<T>& record, const AttentionResults<T>& results) const;
  void backward(const LayerRecord<T>& record, const AttentionResults<const T>& upstream,
                const GradientViews<T>& gradients, LayerScratch<T>& scratch) const;
};

}  // namespace flashgat
