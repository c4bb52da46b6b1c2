#include <cmath>
#include <map>

#include "device/device.h"
#include "predict/encode.h"
#include "train/early_stopping.h"
#include "train/epochs.h"
#include "train/recipe_options.h"

namespace flashgat {
namespace {

// The training nodes of each graph.
std::vector<std::vector<NodeId>> by_graph(const Dataset& dataset) {
  std::map<int32_t, std::vector<NodeId>> groups;
  for (const NodeId node : dataset.train) groups[dataset.graph_of_node[node]].push_back(node);
  std::vector<std::vector<NodeId>> graphs;
  graphs.reserve(groups.size());
  for (auto& [id, nodes] : groups) graphs.push_back(std::move(nodes));
  return graphs;
}

}  // namespace

struct Trainer::Prepared : TrainingData {};

Trainer::Trainer(const Dataset& dataset, const Recipe& recipe, Device device) {
  dataset.check();
  const ModelSpec spec = {
      recipe_layers(recipe, dataset.feature_count(), dataset.class_count()),
      {recipe.directed, Neighbours::within_hops, recipe.hops, recipe.normalise_features},
      task_of(dataset.labels),
      dataset.class_names};
  const std::shared_ptr<Prepared> p(new Prepared{
      {recipe, spec, encode(spec, dataset.graph, dataset.features, device), open_backend(device)}});
  const auto examples = [&](std::span<const NodeId> nodes) {
    return Examples::of(p->data, spec.layers.size(), dataset.labels, nodes);
  };
  p->train = examples(dataset.train);
  p->validation = examples(dataset.validation);
  p->test = examples(dataset.test);
  require(p->train.has_value(), "no training node has a label");
  require(p->validation || recipe.stop == Stop::never,
          "early stopping needs validation nodes with labels; give some, or set stop to never");
  if (recipe.graphs_per_step > 0 && !dataset.graph_of_node.empty()) {
    p->train.reset();
    p->train_graphs = by_graph(dataset);
    p->labels = dataset.labels;
  }
  prepared_ = p;
}

Trained Trainer::run(uint64_t seed, const EpochCallback& on_epoch) const {
  const Recipe& recipe = prepared_->recipe;
  const bool stops_early = recipe.stop != Stop::never;
  const Backend<float>& backend = prepared_->data.backend();
  const auto turn = backend.hold();
  Learner learner(*prepared_, seed);
  Epochs epochs(*prepared_, learner);
  Trained trained = {learner.initial_model()};
  Array<float> kept;
  backend.copy(learner.weights(), kept.resize(backend, 1, learner.weights().cols),
               Write::overwrite);
  EarlyStopping stopping(recipe.stop, recipe.patience);
  for (int index = 0; index < recipe.epochs && !stopping.out_of_patience(); ++index) {
    const auto [epoch, weights] = epochs.next();
    require(
        std::isfinite(epoch.train_loss + epoch.validation.value_or(Evaluation()).loss),
        "the loss stopped being finite in epoch {}; lower the learning rate or scale the features",
        index);
    trained.history.push_back(epoch);
    if (stops_early ? stopping.keeps(*epoch.validation) : index == recipe.epochs - 1) {
      backend.copy(weights, kept.view(), Write::overwrite);
      trained.kept_epoch = index;
    }
    if (on_epoch) on_epoch(epoch);
  }
  trained.validation = score(prepared_->validation, learner.laid_out(kept), learner.pass());
  trained.test = score(prepared_->test, learner.laid_out(kept), learner.pass());
  const std::span<float> values = trained.model.weights().values();
  backend.download(kept.row(0), values.data(), values.size_bytes());
  return trained;
}

std::optional<Evaluation> evaluate(const Model& model, const Dataset& dataset,
                                   std::span<const NodeId> nodes, Device device) {
  const ModelSpec& spec = model.spec();
  dataset.check();
  const NetworkData data = encode(spec, dataset.graph, dataset.features, device);
  require(task_of(dataset.labels) == spec.task,
          "the model and the data disagree on whether a node has one class or several labels");
  // Unnamed classes are counted from the labels, and a graph need not have them all.
  const int64_t classes = std::ssize(spec.class_names);
  const bool may_lack_some = spec.task == Task::classes && dataset.class_names.empty();
  require(may_lack_some ? dataset.class_count() <= classes : dataset.class_count() == classes,
          "the model has {} classes, but the data has {}", classes, dataset.class_count());
  require(dataset.class_names.empty() || dataset.class_names == spec.class_names,
          "the data's class names differ from the model's, or come in another order");
  NetworkPass pass(data.backend(), spec.layers);
  const std::shared_ptr<const float> weights = data.backend().share(model.weights().values());
  return score(Examples::of(data, spec.layers.size(), dataset.labels, nodes),
               {model.weights(), weights.get()}, pass);
}

}  // namespace flashgat
