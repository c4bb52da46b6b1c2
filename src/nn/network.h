// A stack of attention layers, run on the blocks of a receptive field.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "nn/layer_call.h"
#include "nn/network_data.h"
#include "nn/readouts.h"

namespace flashgat {

/// A model's weights, or their gradients, in a back end's memory.
template <class T>
struct PlacedWeights {
  const Weights<float>& layout;
  T* values;

  Parameters<T> operator[](size_t layer) const { return layout.views(values, layer); }
};

/// How many of the layers have attention, and so need a block.
size_t hops_of(std::span<const LayerOptions> layers);

/// A rough cost of one forward pass.
int64_t forward_cycles(const NetworkInput& input, std::span<const LayerOptions> layers);

/// Is shown the attention of one layer after another: [edges, heads], valid during the call.
struct AttentionWatcher {
  std::function<void(size_t hop, ConstView<float> attention)> see;
  bool before_edge_weights = false;  ///< The softmax itself, at the cost of a second sweep.
};

/// The memory of passes through one network. Later passes over the same input allocate nothing.
class NetworkPass {
 public:
  NetworkPass(const Backend<float>& backend, std::span<const LayerOptions> layers,
              const GraphPooling& pooling = {});

  const Backend<float>& backend() const { return *stages_.front().call.backend; }

  /// The logits of the last block's receivers, or of the input's graphs or pairs, valid until the
  /// next pass. With a key it is a training pass: dropout is on, and `backward` may follow while
  /// the arguments live.
  ConstView<float> forward(PlacedWeights<const float> weights, const NetworkInput& input,
                           std::optional<RandomKey> training_key = {},
                           const AttentionWatcher& watcher = {});

  void backward(ConstView<float> grad_logits, PlacedWeights<float> gradients);

  /// What the last layer read in the last pass over graphs.
  ConstView<float> pooled() const { return graphs_.pooled(); }

 private:
  struct Stage {
    LayerCall<float> call;
    LayerRecord<float> record;
    Array<float> output;
  };

  std::vector<Stage> stages_;
  const NetworkInput* input_ = nullptr;
  GraphReadout graphs_;
  LinkReadout links_;
  Array<float> attention_;
  LayerScratch<float> scratch_;
  std::array<Array<float>, 2> grad_inputs_;
};

}  // namespace flashgat
