#include "nn/network.h"

namespace flashgat {

size_t hops_of(std::span<const LayerOptions> layers) {
  return std::ranges::count_if(layers,
                               [](const LayerOptions& o) { return o.score != Score::none; });
}

int64_t forward_cycles(const NetworkInput& input, std::span<const LayerOptions> layers) {
  const NodeRows<float> features = input.features.rows;
  int64_t total = 0;
  for (size_t i = 0, hop = 0; i < layers.size(); ++i) {
    const PlacedBlock& block = *input.blocks[std::min(hop, input.blocks.size() - 1)];
    const int64_t edges = layers[i].score == Score::none ? 0 : block.edge_count();
    hop += edges > 0 ? 1 : 0;
    const int64_t products = i == 0 && features.sparse != nullptr
                                 ? features.sparse->entries()
                                 : block.sender_count() * layers[i].inputs / 4;
    total += (products + 4 * edges) * layers[i].projected_width() / 8;
  }
  return total;
}

NetworkPass::NetworkPass(const Backend<float>& backend, std::span<const LayerOptions> layers,
                         const GraphPooling& pooling)
    : graphs_(backend, pooling), links_(backend) {
  for (const LayerOptions& options : layers) {
    stages_.push_back({.call = {.backend = &backend, .options = options}});
  }
}

ConstView<float> NetworkPass::forward(PlacedWeights<const float> weights, const NetworkInput& input,
                                      std::optional<RandomKey> training_key,
                                      const AttentionWatcher& watcher) {
  NodeRows<float> rows = input.features.rows;
  MatrixView<float> last_output;
  size_t hop = 0;
  input_ = &input;
  for (size_t layer = 0; layer < stages_.size(); ++layer) {
    LayerCall<float>& call = stages_[layer].call;
    call.parameters = weights[layer];
    call.block = input.blocks[std::min(hop, input.blocks.size() - 1)].get();
    if (call.attends()) call.edge_weights = input.edge_weights.rows.dense;
    if (call.options.edge_inputs > 0) call.edge_features = input.edge_features.rows.dense;
    if (input.members && layer + 1 == stages_.size()) {
      call.block = input.members.get();
      rows = {graphs_.forward(*call.block, rows.dense, call.parameters[Parameter::readout],
                              training_key.has_value())};
    }
    call.senders = rows;
    call.dropout_key = training_key ? std::optional(training_key->derive(layer)) : std::nullopt;

    // With no backward pass to come, one record and two outputs serve any depth.
    LayerRecord<float>& record = stages_[training_key ? layer : 0].record;
    Array<float>& output = stages_[training_key ? layer : layer % 2].output;
    record.attention.for_backward = training_key.has_value();
    AttentionResults<float> results = {
        output.resize(backend(), call.output_rows(), call.options.output_width())};
    const bool watched = watcher.see && call.attends();
    if (watched)
      results.weights = attention_.resize(backend(), call.attention_rows(), call.options.heads);
    if (watched && watcher.before_edge_weights && call.edge_weights) {
      LayerCall<float> unweighted = call;
      unweighted.edge_weights = {};
      unweighted.forward(record, results);
      results.weights = {};
    }
    call.forward(record, results);
    if (watched) watcher.see(hop, attention_);
    rows = {last_output = output.view()};
    hop += call.attends() ? 1 : 0;
  }
  if (!input.pairs) return last_output;
  return links_.forward(*input.pairs, last_output,
                        stages_.back().call.parameters[Parameter::readout]);
}

void NetworkPass::backward(ConstView<float> grad_logits, PlacedWeights<float> gradients) {
  const MatrixView<float> grad_readout = gradients[stages_.size() - 1][Parameter::readout];
  ConstView<float> upstream =
      input_->pairs ? links_.backward(grad_logits, grad_readout) : grad_logits;
  for (size_t layer = stages_.size(); layer-- > 0;) {
    const Stage& stage = stages_[layer];
    const ConstView<float> input = stage.call.senders.dense;
    GradientViews<float> views = {gradients[layer]};
    if (layer > 0)
      views.senders = grad_inputs_[layer % 2].resize(backend(), input.rows, input.cols);
    stage.call.backward(stage.record, {upstream}, views, scratch_);
    upstream = views.senders;
    if (input_->members && layer + 1 == stages_.size())
      upstream = graphs_.backward(upstream, grad_readout);
  }
}

}  // namespace flashgat
