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

Labels by_output_row(const Classes& classes, std::span<const NodeId> nodes,
                     const ReceptiveField& field) {
  Classes rows(field.output_rows(), -1);
  for (size_t i = 0; i < nodes.size(); ++i) rows[field.target_rows[i]] = classes[nodes[i]];
  return rows;
}
Labels by_output_row(const Matrix<float>& targets, std::span<const NodeId> nodes,
                     const ReceptiveField& field) {
  Matrix<float> rows(field.output_rows(), targets.cols(), std::numeric_limits<float>::quiet_NaN());
  for (size_t i = 0; i < nodes.size(); ++i) {
    std::copy_n(targets.row(nodes[i]), targets.cols(), rows.row(field.target_rows[i]));
  }
  return rows;
}

double ratio(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Task task_of(const Labels& labels) {
  return std::holds_alternative<Classes>(labels) ? Task::classes : Task::multi_label;
}

std::string_view metric_name(Task task) { return task == Task::classes ? "accuracy" : "micro_f1"; }

std::optional<Examples> Examples::of(const NetworkData& data, const Labels& labels,
                                     std::span<const NodeId> nodes) {
  const auto cut = [&](const auto& given) -> std::optional<Examples> {
    Examples examples;
    std::vector<NodeId> labelled;
    for (const NodeId node : nodes) {
      check_node(data.graph, node);
      const int64_t count = labels_of(given, node);
      examples.label_count_ += count;
      if (count > 0) labelled.push_back(node);
    }
    if (labelled.empty()) return {};
    examples.input_ = data.around(labelled);
    examples.targets_ = by_output_row(given, labelled, examples.input_.field);
    return examples;
  };
  return std::visit(cut, labels);
}

Evaluation Examples::score(const Backend<float>& backend, ConstView<float> logits,
                           MatrixView<float> gradient) const {
  const LossGradient<float> of_mean = {gradient, static_cast<float>(ratio(1, label_count_))};
  const auto* classes = std::get_if<Classes>(&targets_);
  const LossTotals totals =
      classes != nullptr ? backend.softmax_loss(logits, *classes, of_mean)
                         : backend.sigmoid_loss(logits, std::get<Matrix<float>>(targets_), of_mean);
  const int64_t errors = totals.false_positives + totals.false_negatives;
  return {totals.loss / static_cast<double>(totals.labels),
          classes != nullptr ? ratio(totals.hits, totals.labels)
                             : ratio(2 * totals.hits, 2 * totals.hits + errors)};
}

std::optional<Evaluation> score(const std::optional<Examples>& examples,
                                const Weights<float>& weights, NetworkPass& pass) {
  if (!examples) return {};
  return examples->score(pass.backend(), pass.forward(weights, examples->input()));
}

}  // namespace flashgat
