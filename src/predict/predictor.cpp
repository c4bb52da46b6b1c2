#include <algorithm>
#include <cmath>

#include "device/device.h"
#include "flashgat/model.h"
#include "predict/encode.h"

namespace flashgat {

struct Predictor::Prepared {
  Model model;
  NetworkData data;

  NetworkPass pass() const { return {cpu_backend<float>(), model.spec().layers}; }
};

Predictor::Predictor(const Model& model, const Graph& graph, const Features& features)
    : prepared_(
          std::make_shared<Prepared>(Prepared{model, encode(model.spec(), graph, features)})) {}

Matrix<float> Predictor::logits() const {
  return Matrix<float>(
      prepared_->pass().forward(prepared_->model.weights(), prepared_->data.whole()));
}

Matrix<float> Predictor::logits(std::span<const NodeId> nodes) const {
  if (nodes.empty()) return {0, std::ssize(prepared_->model.spec().class_names)};
  const NetworkInput input = prepared_->data.around(nodes);
  return select_rows(prepared_->pass().forward(prepared_->model.weights(), input),
                     input.field.target_rows);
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
