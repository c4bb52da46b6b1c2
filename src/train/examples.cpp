#include "train/examples.h"

#include <cmath>
#include <limits>

namespace flashgat {
namespace {

using Classes = std::vector<int32_t>;

int64_t labels_of(const Classes& classes, NodeId node) { return classes[node] >= 0 ? 1 : 0; }
int64_t labels_of(const Matrix<float>& targets, NodeId node) {
  return std::count_if(targets.row(node), targets.row(node + 1),
                       [](float value) { return !std::isnan(value); });
}

double ratio(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Task task_of(const Labels& labels) {
  return std::holds_alternative<Classes>(labels) ? Task::classes : Task::multi_label;
}

std::string_view metric_name(Task task) { return task == Task::classes ? "accuracy" : "micro_f1"; }

Evaluation evaluation_of(Task task, const LossTotals& totals) {
  const int64_t errors = totals.false_positives + totals.false_negatives;
  return {totals.loss / static_cast<double>(totals.labels),
          task == Task::classes ? ratio(totals.hits, totals.labels)
                                : ratio(2 * totals.hits, 2 * totals.hits + errors)};
}

std::optional<Examples> Examples::of(const NetworkData& data, size_t layers, const Labels& labels,
                                     std::span<const NodeId> nodes) {
  const auto cut = [&](const auto& given) -> std::optional<Examples> {
    Examples examples;
    std::vector<NodeId> labelled;
    for (const NodeId node : nodes) {
      check_node(data.graph(), node);
      const int64_t count = labels_of(given, node);
      examples.label_count_ += count;
      if (count > 0) labelled.push_back(node);
    }
    if (labelled.empty()) return {};
    examples.input_ = data.around(layers, labelled);
    examples.place(data.backend(), given, labelled);
    return examples;
  };
  return std::visit(cut, labels);
}

void Examples::place(const Backend<float>& backend, const Classes& classes,
                     std::span<const NodeId> nodes) {
  const auto rows = std::make_shared<Classes>(input_.output_rows(), -1);
  for (size_t i = 0; i < nodes.size(); ++i) (*rows)[input_.target_rows[i]] = classes[nodes[i]];
  classes_ = backend.share<int32_t>(*rows, rows);
}

void Examples::place(const Backend<float>& backend, const Matrix<float>& targets,
                     std::span<const NodeId> nodes) {
  const auto rows = std::make_shared<Matrix<float>>(input_.output_rows(), targets.cols(),
                                                    std::numeric_limits<float>::quiet_NaN());
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::copy_n(targets.row(nodes[i]), targets.cols(), rows->row(input_.target_rows[i]));
  }
  targets_ = backend.share<float>(rows->values(), rows);
}

void Examples::total_loss(const Backend<float>& backend, ConstView<float> logits, LossOutput out,
                          MatrixView<float> gradient) const {
  const LossGradient<float> of_mean = {gradient, static_cast<float>(ratio(1, label_count_))};
  if (classes_) {
    backend.softmax_loss(logits, {classes_.get(), static_cast<size_t>(logits.rows)}, of_mean, out);
  } else {
    backend.sigmoid_loss(logits, {targets_.get(), logits.rows, logits.cols}, of_mean, out);
  }
}

std::optional<Evaluation> score(const std::optional<Examples>& examples,
                                PlacedWeights<const float> weights, NetworkPass& pass) {
  if (!examples) return {};
  Array<LossTotals> totals;
  examples->score(pass, weights, totals.resize(pass.backend(), 1, 1).data);
  return evaluation_of(examples->task(), pass.backend().fetch<LossTotals>(totals)(0, 0));
}

}  // namespace flashgat
