#include "train/learner.h"

#include <numeric>

#include "device/device.h"

namespace flashgat {
namespace {

// Keys from 0 up are the layers' initial weights.
enum class Purpose { dropout = -1, graph_order = -2 };

}  // namespace

Learner::Learner(const TrainingData& prepared, uint64_t seed)
    : backend_(cpu_backend<float>()),
      prepared_(prepared),
      key_(seed),
      model_(prepared.spec, seed),
      gradients_(prepared.spec.layers),
      adam_(gradients_.values().size(), prepared.recipe.learning_rate, prepared.recipe.l2),
      pass_(backend_, prepared.spec.layers) {}

double Learner::train(int epoch) {
  if (prepared_.train) return step(*prepared_.train);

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

double Learner::step(const Examples& examples) {
  const RandomKey key = key_.derive(Purpose::dropout).derive(adam_.steps());
  const ConstView<float> logits = pass_.forward(model_.weights(), examples.input(), key);
  const double loss =
      examples.score(backend_, logits, grad_logits_.resize(logits.rows, logits.cols)).loss;
  pass_.backward(grad_logits_, gradients_);
  adam_.step(backend_, model_.weights().values(), gradients_.values());
  return loss;
}

}  // namespace flashgat
