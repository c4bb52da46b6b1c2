#include "train/learner.h"

#include <numeric>

namespace flashgat {
namespace {

// Keys from 0 up are the layers' initial weights.
enum class Purpose { dropout = -1, graph_order = -2 };

}  // namespace

Learner::Learner(const TrainingData& prepared, uint64_t seed)
    : backend_(prepared.data.backend()),
      prepared_(prepared),
      key_(seed),
      model_(prepared.spec, seed),
      adam_(backend_, std::ssize(model_.weights().values()), prepared.recipe.learning_rate,
            prepared.recipe.l2),
      pass_(backend_, prepared.spec.layers) {
  const std::span<const float> initial = model_.weights().values();
  backend_.upload(initial.data(), weights_.resize(backend_, 1, std::ssize(initial)).data,
                  initial.size_bytes());
  backend_.zero(gradients_.resize(backend_, 1, std::ssize(initial)));
}

void Learner::train(int epoch, LossTotals* totals) {
  LossOutput out = {totals};
  if (prepared_.train) return step(*prepared_.train, out);

  std::vector<size_t> order(prepared_.train_graphs.size());
  std::iota(order.begin(), order.end(), 0);
  RandomStream(key_.derive(Purpose::graph_order).derive(epoch)).shuffle(std::span(order));

  const size_t per_step = prepared_.recipe.graphs_per_step;
  const size_t layers = prepared_.spec.layers.size();
  for (size_t first = 0; first < order.size(); first += per_step) {
    std::vector<NodeId> nodes;
    for (size_t i = first; i < std::min(first + per_step, order.size()); ++i) {
      const std::vector<NodeId>& graph = prepared_.train_graphs[order[i]];
      nodes.insert(nodes.end(), graph.begin(), graph.end());
    }
    if (const auto examples = Examples::of(prepared_.data, layers, prepared_.labels, nodes)) {
      step(*examples, out);
      out.write = Write::accumulate;
    }
  }
}

void Learner::step(const Examples& examples, LossOutput out) {
  const RandomKey key = key_.derive(Purpose::dropout).derive(adam_.steps());
  const ConstView<float> logits = pass_.forward(laid_out(weights_), examples.input(), key);
  examples.total_loss(backend_, logits, out,
                      grad_logits_.resize(backend_, logits.rows, logits.cols));
  pass_.backward(grad_logits_, {model_.weights(), gradients_.row(0)});
  adam_.step(weights_.row(0), gradients_.row(0));
}

}  // namespace flashgat
