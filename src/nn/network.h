// A stack of attention layers, run on the blocks of a receptive field.
#pragma once

#include <optional>
#include <vector>

#include "graph/receptive_field.h"
#include "nn/layer_call.h"
#include "nn/node_features.h"

namespace flashgat {

struct NetworkInput {
  ReceptiveField field;
  std::shared_ptr<const NodeFeatures> features;  ///< One row for each sender of the first block.
};

/// A graph and its features as a network sees them, from which any nodes' input can be cut.
struct NetworkData {
  Graph graph;
  std::shared_ptr<const NodeFeatures> features;
  int layers = 0;

  NetworkInput whole() const { return {whole_field(graph, {}, layers), features}; }
  NetworkInput around(std::span<const NodeId> targets) const;
};

/// The memory of passes through one network. Later passes over the same input allocate nothing.
class NetworkPass {
 public:
  NetworkPass(const Backend<float>& backend, std::span<const LayerOptions> layers);

  const Backend<float>& backend() const { return *stages_.front().call.backend; }

  /// The logits of the last block's receivers, valid until the next pass. With a key it is a
  /// training pass: dropout is on, and `backward` may follow while the arguments live.
  /// `attention`, unless empty, receives each layer's.
  ConstView<float> forward(const Weights<float>& weights, const NetworkInput& input,
                           std::optional<RandomKey> training_key = {},
                           std::span<Matrix<float>> attention = {});

  /// Hands over the logits of a pass without a key.
  Matrix<float> output() && { return std::move(stages_[(stages_.size() - 1) % 2].output); }

  void backward(ConstView<float> grad_logits, Weights<float>& gradients);

 private:
  struct Stage {
    LayerCall<float> call;
    LayerRecord<float> record;
    Matrix<float> output;
  };

  std::vector<Stage> stages_;
  LayerScratch<float> scratch_;
  std::array<Matrix<float>, 2> grad_inputs_;
};

}  // namespace flashgat
