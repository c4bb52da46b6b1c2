#include <algorithm>
#include <cmath>

#include "flashgat/model.h"
#include "nn/network.h"
#include "predict/encode.h"

namespace flashgat {

struct Predictor::Prepared {
  Model model;
  NetworkData data;
  std::shared_ptr<const float> weights = data.backend().share<float>(model.weights().values());

  // The output of the first `depth` layers, for all nodes unless some are given.
  Matrix<float> run(size_t depth, std::optional<std::span<const NodeId>> nodes) const {
    require(depth > 0, "a model of one layer has no embeddings");
    const std::span<const LayerOptions> layers = std::span(model.spec().layers).first(depth);
    if (nodes && nodes->empty()) return {0, layers.back().output_width()};
    const auto turn = data.backend().hold();
    const NetworkInput input = nodes ? data.around(depth, *nodes) : data.whole(depth);
    NetworkPass pass(data.backend(), layers);
    Matrix<float> rows = data.backend().fetch(pass.forward(placed_weights(), input));
    if (nodes) return select_rows(rows, input.target_rows);
    return rows;
  }
  size_t depth() const { return model.spec().layers.size(); }
  PlacedWeights<const float> placed_weights() const { return {model.weights(), weights.get()}; }
};

Predictor::Predictor(const Model& model, const Graph& graph, const Features& features,
                     Device device)
    : prepared_(new Prepared{model, encode(model.spec(), graph, features, device)}) {}

Matrix<float> Predictor::logits() const { return prepared_->run(prepared_->depth(), {}); }
Matrix<float> Predictor::logits(std::span<const NodeId> nodes) const {
  return prepared_->run(prepared_->depth(), nodes);
}

Matrix<float> Predictor::embeddings() const { return prepared_->run(prepared_->depth() - 1, {}); }
Matrix<float> Predictor::embeddings(std::span<const NodeId> nodes) const {
  return prepared_->run(prepared_->depth() - 1, nodes);
}

const Graph& Predictor::graph() const { return prepared_->data.graph(); }

std::vector<Matrix<float>> Predictor::attention() const {
  const Prepared& p = *prepared_;
  const Backend<float>& backend = p.data.backend();
  const auto turn = backend.hold();
  std::vector<Array<float>> placed(p.depth());
  NetworkPass(backend, p.model.spec().layers)
      .forward(p.placed_weights(), p.data.whole(p.depth()), {}, placed);
  std::vector<Matrix<float>> attention(p.depth());
  for (size_t layer = 0; layer < p.depth(); ++layer) {
    attention[layer] = backend.fetch<float>(std::exchange(placed[layer], {}));
  }
  return attention;
}

Matrix<float> probabilities(Task task, Matrix<float> logits) {
  for (int64_t r = 0; r < logits.rows() && logits.cols() > 0; ++r) {
    const std::span<float> row(logits.row(r), logits.cols());
    if (task == Task::multi_label) {
      for (float& value : row) value = 1 / (1 + std::exp(-value));
      continue;
    }
    const float largest = std::ranges::max(row);
    float total = 0;
    for (float& value : row) total += value = std::exp(value - largest);
    for (float& value : row) value /= total;
  }
  return logits;
}

std::vector<int> predicted_classes(Task task, std::span<const float> logits) {
  if (task == Task::classes) {
    return {static_cast<int>(std::ranges::max_element(logits) - logits.begin())};
  }
  std::vector<int> labels;
  for (int label = 0; label < std::ssize(logits); ++label) {
    if (logits[label] > 0) labels.push_back(label);
  }
  return labels;
}

}  // namespace flashgat
