#include <chrono>
#include <cmath>
#include <map>
#include <numeric>

#include "device/device.h"
#include "predict/encode.h"
#include "train/adam.h"
#include "train/early_stopping.h"
#include "train/examples.h"
#include "train/recipe_options.h"

namespace flashgat {
namespace {

// Keys from 0 up are the layers' initial weights.
enum class Purpose { dropout = -1, graph_order = -2 };

std::optional<Evaluation> score_examples(const std::optional<Examples>& examples,
                                         const Weights<float>& weights, NetworkPass& pass) {
  if (!examples) return {};
  return examples->score(cpu_backend<float>(), pass.forward(weights, examples->input()));
}

// The training nodes of each graph.
std::vector<std::vector<NodeId>> by_graph(const Dataset& dataset) {
  std::map<int32_t, std::vector<NodeId>> groups;
  for (const NodeId node : dataset.train) groups[dataset.graph_of_node[node]].push_back(node);
  std::vector<std::vector<NodeId>> graphs;
  graphs.reserve(groups.size());
  for (auto& [id, nodes] : groups) graphs.push_back(std::move(nodes));
  return graphs;
}

struct TrainingData {
  Recipe recipe;
  ModelSpec spec;
  NetworkData data;
  std::optional<Examples> validation;
  std::optional<Examples> test;

  // Either one step an epoch, or steps that are cut from a few graphs each.
  std::optional<Examples> train;
  std::vector<std::vector<NodeId>> train_graphs;
  Labels labels;
};

// Everything that changes while one seed is trained.
class Run {
 public:
  Run(const TrainingData& prepared, uint64_t seed)
      : prepared_(prepared),
        key_(seed),
        model_(prepared.spec, seed),
        gradients_(prepared.spec.layers),
        adam_(gradients_.values().size(), prepared.recipe.learning_rate, prepared.recipe.l2),
        pass_(backend_, prepared.spec.layers) {}

  Model& model() { return model_; }

  Epoch epoch(int index) {
    const auto start = std::chrono::steady_clock::now();
    Epoch epoch = {index, prepared_.train ? step(*prepared_.train) : step_through_graphs(index)};
    epoch.validation = score(prepared_.validation);
    epoch.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    require(
        std::isfinite(epoch.train_loss + epoch.validation.value_or(Evaluation()).loss),
        "the loss stopped being finite in epoch {}; lower the learning rate or scale the features",
        index);
    return epoch;
  }

  std::optional<Evaluation> score(const std::optional<Examples>& examples) {
    return score_examples(examples, model_.weights(), pass_);
  }

 private:
  double step(const Examples& examples) {
    const RandomKey key = key_.derive(Purpose::dropout).derive(adam_.steps());
    const ConstView<float> logits = pass_.forward(model_.weights(), examples.input(), key);
    const double loss =
        examples.score(backend_, logits, grad_logits_.resize(logits.rows, logits.cols)).loss;
    pass_.backward(grad_logits_, gradients_);
    adam_.step(backend_, model_.weights().values(), gradients_.values());
    return loss;
  }

  // Returns the mean loss over all labels.
  double step_through_graphs(int epoch) {
    std::vector<size_t> order(prepared_.train_graphs.size());
    std::iota(order.begin(), order.end(), 0);
    RandomStream(key_.derive(Purpose::graph_order).derive(epoch)).shuffle(std::span(order));

    const size_t per_step = prepared_.recipe.graphs_per_step;
    double loss = 0;
    double labels = 0;
    for (size_t first = 0; first < order.size(); first += per_step) {
      std::vector<NodeId> nodes;
      for (size_t i = first; i < std::min(first + per_step, order.size()); ++i) {
        const std::vector<NodeId>& graph = prepared_.train_graphs[order[i]];
        nodes.insert(nodes.end(), graph.begin(), graph.end());
      }
      if (const auto examples = Examples::of(prepared_.data, prepared_.labels, nodes)) {
        loss += step(*examples) * static_cast<double>(examples->label_count());
        labels += static_cast<double>(examples->label_count());
      }
    }
    return loss / labels;
  }

  const Backend<float>& backend_ = cpu_backend<float>();
  const TrainingData& prepared_;
  RandomKey key_;
  Model model_;
  Weights<float> gradients_;
  Adam adam_;
  NetworkPass pass_;
  Matrix<float> grad_logits_;
};

}  // namespace

struct Trainer::Prepared : TrainingData {};

Trainer::Trainer(const Dataset& dataset, const Recipe& recipe) {
  dataset.check();
  const auto p = std::make_shared<Prepared>();
  p->recipe = recipe;
  p->spec = {recipe_layers(recipe, dataset.feature_count(), dataset.class_count()),
             {recipe.directed, recipe.hops, recipe.normalise_features},
             task_of(dataset.labels),
             dataset.class_names};
  p->data = encode(p->spec, dataset.graph, dataset.features);
  p->train = Examples::of(p->data, dataset.labels, dataset.train);
  p->validation = Examples::of(p->data, dataset.labels, dataset.validation);
  p->test = Examples::of(p->data, dataset.labels, dataset.test);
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
  Run run(*prepared_, seed);
  Trained trained = {run.model()};
  EarlyStopping stopping(recipe.stop, recipe.patience);
  for (int index = 0; index < recipe.epochs && !stopping.out_of_patience(); ++index) {
    const Epoch& epoch = trained.history.emplace_back(run.epoch(index));
    if (stops_early ? stopping.keeps(*epoch.validation) : index == recipe.epochs - 1) {
      std::ranges::copy(run.model().weights().values(), trained.model.weights().values().begin());
      trained.kept_epoch = index;
    }
    if (on_epoch) on_epoch(epoch);
  }
  run.model() = trained.model;
  trained.validation = run.score(prepared_->validation);
  trained.test = run.score(prepared_->test);
  return trained;
}

std::optional<Evaluation> evaluate(const Model& model, const Dataset& dataset,
                                   std::span<const NodeId> nodes) {
  const ModelSpec& spec = model.spec();
  dataset.check();
  const NetworkData data = encode(spec, dataset.graph, dataset.features);
  require(task_of(dataset.labels) == spec.task,
          "the model and the data disagree on whether a node has one class or several labels");
  // Unnamed classes are counted from the labels, and a graph need not have them all.
  const int64_t classes = std::ssize(spec.class_names);
  const bool may_lack_some = spec.task == Task::classes && dataset.class_names.empty();
  require(may_lack_some ? dataset.class_count() <= classes : dataset.class_count() == classes,
          "the model has {} classes, but the data has {}", classes, dataset.class_count());
  require(dataset.class_names.empty() || dataset.class_names == spec.class_names,
          "the data's class names differ from the model's, or come in another order");
  NetworkPass pass(cpu_backend<float>(), spec.layers);
  return score_examples(Examples::of(data, dataset.labels, nodes), model.weights(), pass);
}

}  // namespace flashgat
