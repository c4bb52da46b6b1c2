#include "flashgat/model.h"

#include "core/check.h"
#include "nn/dialects.h"
#include "nn/network.h"

namespace flashgat {
namespace {

void check_stack(const std::vector<LayerOptions>& layers) {
  require<UsageError>(hops_of(layers) > 0, "a model needs at least one layer with attention");
  for (size_t i = 0; i < layers.size(); ++i) {
    const LayerOptions& layer = layers[i];
    const int arriving = i == 0 ? layer.inputs : layers[i - 1].output_width();
    require<UsageError>(layer.inputs == arriving && layer.receiver_width() == arriving,
                        "layer {} of the model must take {} inputs on both sides, got {} and {}", i,
                        arriving, layer.inputs, layer.receiver_width());
  }
}

}  // namespace

Model::Model(ModelSpec spec, uint64_t seed) : spec_(std::move(spec)), weights_(spec_.layers) {
  check_stack(spec_.layers);
  const int logits = spec_.layers.back().output_width();
  std::vector<std::string>& names = spec_.class_names;
  if (names.empty()) {
    for (int c = 0; c < logits; ++c) names.push_back(std::to_string(c));
  }
  require<UsageError>(std::ssize(names) == logits, "the model has {} logits but {} class names",
                      logits, names.size());
  if (spec_.task == Task::regression && spec_.targets.empty()) spec_.targets.resize(logits);
  require<UsageError>(std::ssize(spec_.targets) == (spec_.task == Task::regression ? logits : 0),
                      "a regression needs a scaling for each logit, and other tasks none");
  require<UsageError>(spec_.metric == Metric::usual || (spec_.task == Task::classes && logits == 2),
                      "ROC AUC needs two classes");
  for (size_t layer = 0; layer < spec_.layers.size(); ++layer) {
    initialise(spec_.layers[layer], RandomKey(seed).derive(layer), weights_[layer]);
  }
}

}  // namespace flashgat
