#include "train/learner.h"

#include <numeric>

namespace flashgat {
namespace {

// Keys from 0 up are the layers' initial weights.
enum class Purpose { dropout = -1, graph_order = -2, hidden_labels = -3 };

}  // namespace

Learner::Learner(const TrainingData& prepared, uint64_t seed)
    : backend_(prepared.data.backend()),
      prepared_(prepared),
      key_(seed),
      model_(prepared.spec, seed),
      adam_(backend_, model_.weights().learned_count(), prepared.recipe.learning_rate,
            prepared.recipe.l2),
      pass_(backend_, prepared.spec.layers) {
  const std::span<const float> initial = model_.weights().values();
  backend_.upload(initial.data(), weights_.resize(backend_, 1, std::ssize(initial)).data,
                  initial.size_bytes());
  backend_.zero(gradients_.resize(backend_, 1, std::ssize(initial)));
  backend_.zero(
      blending_.resize(backend_, 2, std::ssize(initial) - model_.weights().learned_count()));
}

void Learner::train(int epoch, LossTotals* totals) {
  if (prepared_.train) return step(*prepared_.train, {totals});
  if (prepared_.spec.encoding.label_input) return train_on_hidden_labels(epoch, {totals});
  train_by_graphs(epoch, {totals});
}

// Half of the labels are the input, and the other half are predicted from it.
void Learner::train_on_hidden_labels(int epoch, LossOutput out) {
  std::vector<NodeId> nodes = prepared_.train_groups.front();
  RandomStream(key_.derive(Purpose::hidden_labels).derive(epoch)).shuffle(std::span(nodes));
  const size_t shown = nodes.size() / 2;
  step(*Examples::of(prepared_.problem(), std::span(nodes).subspan(shown),
                     std::span(nodes).first(shown), true),
       out);
}

void Learner::train_by_graphs(int epoch, LossOutput out) {
  std::vector<size_t> order(prepared_.train_groups.size());
  std::iota(order.begin(), order.end(), 0);
  RandomStream(key_.derive(Purpose::graph_order).derive(epoch)).shuffle(std::span(order));

  const size_t per_step = prepared_.recipe.graphs_per_step;
  for (size_t first = 0; first < order.size(); first += per_step) {
    std::vector<NodeId> nodes;
    for (size_t i = first; i < std::min(first + per_step, order.size()); ++i) {
      const std::vector<NodeId>& graph = prepared_.train_groups[order[i]];
      nodes.insert(nodes.end(), graph.begin(), graph.end());
    }
    if (const auto examples = Examples::of(prepared_.problem(), nodes, {}, true)) {
      step(*examples, out);
      out.write = Write::accumulate;
    }
  }
}

void Learner::step(const Examples& examples, LossOutput out) {
  const RandomKey key = key_.derive(Purpose::dropout).derive(adam_.steps());
  const ConstView<float> logits = pass_.forward(laid_out(weights_), examples.input, key);
  examples.targets.learn(backend_, logits, out,
                         grad_logits_.resize(backend_, logits.rows, logits.cols),
                         prepared_.class_weights.get());
  pass_.backward(grad_logits_, {model_.weights(), gradients_.row(0)});
  adam_.step(weights_.row(0), gradients_.row(0));

  // Without momentum or scaling, this is: running += 0.1 · (the batch's − running).
  constexpr AdamStep kBlend = {.beta1 = 0, .beta2 = 1, .l2 = -1, .step_size = -0.1, .epsilon = 1};
  const int64_t learned = model_.weights().learned_count();
  backend_.adam(kBlend, {blending_.view().cols, weights_.row(0) + learned,
                         gradients_.row(0) + learned, blending_.row(0), blending_.row(1)});
}

}  // namespace flashgat
