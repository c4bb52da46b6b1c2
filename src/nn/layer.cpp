#include "flashgat/layer.h"

#include "core/check.h"
#include "device/device.h"
#include "nn/dialects.h"
#include "nn/layer_call.h"

namespace flashgat {

struct LayerPass::Record {
  std::shared_ptr<const Block> block;
  LayerCall<float> call;
  LayerRecord<float> saved;
};

struct LayerGradients::Scratch {
  LayerOptions options;
  LayerScratch<float> space;
};

namespace {

// Memory that a copy still points to is not ours to reuse.
template <class T>
T& own(std::shared_ptr<T>& recycled) {
  if (recycled.use_count() != 1) recycled = std::make_shared<T>();
  return *recycled;
}

MatrixView<float> gradient_of(ConstView<float> input, bool wanted, Matrix<float>& room) {
  if (input && wanted) return room.resize(input.rows, input.cols);
  room.resize(0, 0);
  return {};
}

}  // namespace

Layer::Layer(const LayerOptions& options, uint64_t seed)
    : options_(options), weights_({&options, 1}) {
  reset(seed);
}

void Layer::reset(uint64_t seed) { initialise(options_, RandomKey(seed), weights_[0]); }

LayerPass Layer::forward(const Graph& graph, const LayerInputs& inputs, LayerPass recycled) const {
  LayerPass pass = std::move(recycled);
  LayerPass::Record& record = own(pass.record);
  record.block = graph.block();
  LayerCall<float>& call = record.call = {.backend = &cpu_backend<float>(),
                                          .options = options_,
                                          .parameters = parameters(),
                                          .block = record.block.get(),
                                          .senders = {inputs.features},
                                          .receivers = inputs.receiver_features,
                                          .edge_weights = inputs.edge_weights,
                                          .edge_features = inputs.edge_features,
                                          .samples = inputs.samples};
  if (inputs.dropout_seed) call.dropout_key = RandomKey(*inputs.dropout_seed);
  call.check();

  AttentionResults<float> results;
  results.output = pass.output.resize(call.output_rows(), options_.output_width());
  pass.attention.resize(0, 0);
  if (inputs.return_attention) {
    results.weights = pass.attention.resize(call.attention_rows(), options_.heads);
  }
  record.saved.attention.for_backward = inputs.for_backward;
  call.forward(record.saved, results);
  return pass;
}

LayerGradients Layer::backward(const LayerPass& pass, const LayerUpstream& upstream,
                               LayerGradients recycled) const {
  require(pass.record && pass.record->call.options == options_,
          "layer: backward needs the result of this layer's forward pass");
  LayerCall<float> call = pass.record->call;
  call.parameters = parameters();

  LayerGradients out = std::move(recycled);
  LayerGradients::Scratch& scratch = own(out.scratch);
  if (std::exchange(scratch.options, options_) != options_ || out.weights.values().empty()) {
    out.weights = Weights<float>({&options_, 1});
  }
  const GradientViews<float> views = {
      out.weights[0], gradient_of(call.senders.dense, upstream.to_features, out.features),
      gradient_of(call.receivers, upstream.to_features, out.receiver_features),
      gradient_of(call.edge_weights, upstream.to_edge_values, out.edge_weights),
      gradient_of(call.edge_features, upstream.to_edge_values, out.edge_features)};
  call.backward(pass.record->saved, {upstream.output, upstream.attention}, views, scratch.space);
  return out;
}

}  // namespace flashgat
