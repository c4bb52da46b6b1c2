#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "flashgat/graph.h"
#include "flashgat/parameters.h"

namespace flashgat {

/// The views must stay valid and unchanged until the last backward pass that uses them.
struct LayerInputs {
  ConstView<float> features;  ///< [senders, F]
  /// [receivers, F]. If not given, the receivers are the first senders.
  ConstView<float> receiver_features;
  ConstView<float> edge_weights;   ///< [E, 1], multiplying attention after softmax and dropout
  ConstView<float> edge_features;  ///< [E, D]

  /// Features of shape [N, samples, F], given as N·samples rows. The results are laid out alike.
  int samples = 1;
  std::optional<uint64_t> dropout_seed;  ///< Dropout is off without one. Change it at each step.
  bool return_attention = false;
  bool for_backward = true;  ///< False saves time and memory.
};

/// The results of one forward pass, and what its backward pass needs.
struct LayerPass {
  Matrix<float> output;     ///< [receivers, H·C], or [receivers, C] with averaged heads
  Matrix<float> attention;  ///< [E, H] in the graph's edge order, after dropout and edge weights

  struct Record;
  std::shared_ptr<Record> record;
};

/// The gradients of the results, and which of the inputs' gradients are wanted.
struct LayerUpstream {
  ConstView<float> output;
  ConstView<float> attention;  ///< Optional.
  bool to_features = true;
  bool to_edge_values = true;
};

/// Each is empty if its input was not given or its gradient not wanted.
struct LayerGradients {
  Matrix<float> features;
  Matrix<float> receiver_features;
  Matrix<float> edge_weights;
  Matrix<float> edge_features;
  Weights<float> weights;

  Parameters<const float> parameters() const { return weights[0]; }

  struct Scratch;
  std::shared_ptr<Scratch> scratch;
};

/// One attention layer with its parameters. Passes change nothing in it, so several threads may
/// run them at once. Moving an old result in as `recycled` lets a pass reuse its memory.
class Layer {
 public:
  explicit Layer(const LayerOptions& options, uint64_t seed = 0);

  /// Draws the parameters anew, as options.initialisation has them.
  void reset(uint64_t seed);

  const LayerOptions& options() const { return options_; }
  Parameters<float> parameters() { return weights_[0]; }
  Parameters<const float> parameters() const { return weights_[0]; }

  LayerPass forward(const Graph& graph, const LayerInputs& inputs, LayerPass recycled = {}) const;
  LayerGradients backward(const LayerPass& pass, const LayerUpstream& upstream,
                          LayerGradients recycled = {}) const;

 private:
  LayerOptions options_;
  Weights<float> weights_;
};

}  // namespace flashgat
