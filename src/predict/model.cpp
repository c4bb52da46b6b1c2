#include "flashgat/model.h"

#include "core/check.h"
#include "nn/dialects.h"
#include "nn/network.h"
#include "nn/option_names.h"

namespace flashgat {
namespace {

void check_readout(const ModelSpec& spec) {
  const LayerOptions& last = spec.layers.back();
  const std::vector<Pooling>& kinds = spec.pooling.kinds;
  require<UsageError>(kinds.empty() == (spec.level != Level::graph),
                      "a model of graphs needs a pooling, and other models none");
  require<UsageError>(spec.level == Level::node || !spec.encoding.label_input,
                      "only a model of nodes can take labels as input");
  require<UsageError>(
      spec.level != Level::link ||
          (last.readout == last.output_width() + 1 && spec.task == Task::multi_label),
      "a model of links is multi_label, with a readout one wider than its last layer");
  if (kinds.empty()) return;
  require<UsageError>(last.score == Score::none, "a model of graphs must end with a linear layer");
  require<UsageError>(spec.pooling.typical_size > 0, "a graph's typical size must be above 0");
  for (const Pooling kind : kinds) {
    require<UsageError>(std::ranges::count(kinds, kind) == 1, "pooling has {} twice",
                        name_of(kind));
    require<UsageError>(
        kind != Pooling::attention || last.readout * std::ssize(kinds) == last.inputs,
        "attention pooling needs a readout as wide as the nodes' rows");
  }
}

void check_stack(const ModelSpec& spec) {
  const std::vector<LayerOptions>& layers = spec.layers;
  require<UsageError>(hops_of(layers) > 0, "a model needs at least one layer with attention");
  check_readout(spec);
  for (size_t i = 0; i < layers.size(); ++i) {
    const LayerOptions& layer = layers[i];
    const bool pooled = spec.level == Level::graph && i + 1 == layers.size();
    const int64_t arriving =
        i == 0 ? layer.inputs
               : layers[i - 1].output_width() * (pooled ? std::ssize(spec.pooling.kinds) : 1);
    require<UsageError>(layer.inputs == arriving && layer.receiver_width() == arriving,
                        "layer {} of the model must take {} inputs on both sides, got {} and {}", i,
                        arriving, layer.inputs, layer.receiver_width());
  }
}

}  // namespace

Model::Model(ModelSpec spec, uint64_t seed) : spec_(std::move(spec)), weights_(spec_.layers) {
  check_stack(spec_);
  const int logits = spec_.logit_count();
  std::vector<std::string>& names = spec_.class_names;
  if (names.empty()) {
    for (int c = 0; c < logits; ++c) names.push_back(std::to_string(c));
  }
  require<UsageError>(std::ssize(names) == logits, "the model has {} logits but {} class names",
                      logits, names.size());
  if (spec_.task == Task::regression && spec_.targets.empty()) spec_.targets.resize(logits);
  require<UsageError>(std::ssize(spec_.targets) == (spec_.task == Task::regression ? logits : 0),
                      "a regression needs a scaling for each logit, and other tasks none");
  require<UsageError>(spec_.metric == Metric::usual || spec_.task == Task::multi_label ||
                          (spec_.task == Task::classes && logits == 2),
                      "ROC AUC needs two classes, or labels of 0 and 1");
  for (size_t layer = 0; layer < spec_.layers.size(); ++layer) {
    initialise(spec_.layers[layer], RandomKey(seed).derive(layer), weights_[layer]);
  }
}

}  // namespace flashgat
