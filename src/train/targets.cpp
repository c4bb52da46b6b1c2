#include "train/targets.h"

#include <cmath>

namespace flashgat {

using Classes = std::vector<int32_t>;

std::string_view metric_name(Task task, Metric metric) {
  if (metric == Metric::roc_auc) return "roc_auc";
  return task == Task::classes ? "accuracy" : task == Task::multi_label ? "micro_f1" : "mae";
}

bool is_better(Task task, double score, double other) {
  return task == Task::regression ? score < other : score > other;
}

Targets::Targets(const Backend<float>& backend, const ModelSpec& spec, const Labels& labels,
                 std::span<const NodeId> nodes, Rows rows)
    : task_(spec.task), metric_(spec.metric) {
  if (const auto* given = std::get_if<Classes>(&labels)) {
    const auto classes = std::make_shared<Classes>(rows.count, -1);
    for (size_t i = 0; i < nodes.size(); ++i) (*classes)[rows.of_nodes[i]] = (*given)[nodes[i]];
    label_count_ = std::ranges::count_if(*classes, [](int32_t label) { return label >= 0; });
    positives_ = std::ranges::count(*classes, 1);
    unseen_ = std::ranges::count(*classes, kUnseenClass);
    classes_ = backend.share<int32_t>(*classes, classes);
    return;
  }
  const auto& given = std::get<Matrix<float>>(labels);
  const auto numbers = std::make_shared<Matrix<float>>(rows.count, given.cols(), NAN);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (int64_t c = 0; c < given.cols(); ++c) {
      const float label = given(nodes[i], c);
      (*numbers)(rows.of_nodes[i], c) =
          spec.targets.empty() ? label : static_cast<float>(spec.targets[c].standardise(label));
    }
  }
  label_count_ = std::ranges::count_if(numbers->values(), [](float v) { return !std::isnan(v); });
  numbers_ = backend.share<float>(numbers->values(), numbers);
  if (spec.targets.size() == 1) deviation_ = spec.targets[0].deviation;
}

void Targets::learn(const Backend<float>& backend, ConstView<float> logits, LossOutput out,
                    MatrixView<float> gradient, const float* class_weights) const {
  const LossGradient<float> of_mean = {gradient, static_cast<float>(ratio(1, label_count_)),
                                       class_weights};
  const ConstView<float> numbers = {numbers_.get(), logits.rows, logits.cols};
  if (task_ == Task::regression) return backend.squared_loss(logits, numbers, of_mean, out);
  if (task_ == Task::multi_label) return backend.sigmoid_loss(logits, numbers, of_mean, out);
  backend.softmax_loss(logits, {classes_.get(), static_cast<size_t>(logits.rows)}, of_mean, out);
}

void Targets::score(const Backend<float>& backend, ConstView<float> logits,
                    LossTotals* totals) const {
  learn(backend, logits, {totals}, {}, nullptr);
  if (metric_ != Metric::roc_auc) return;
  backend.order_pairs(logits, {classes_.get(), static_cast<size_t>(logits.rows)}, totals);
}

Evaluation Targets::evaluation(const LossTotals& totals) const {
  const double loss = mean_loss(totals);
  if (metric_ == Metric::roc_auc) {
    const int64_t pairs = positives_ * (label_count_ - positives_);
    return {loss, pairs == 0 ? NAN : ratio(totals.ordered_pairs, 2 * pairs)};
  }
  if (task_ == Task::classes) return {loss, ratio(totals.hits, totals.labels + unseen_)};
  if (task_ == Task::regression)
    return {loss, deviation_ * totals.absolute_error * ratio(1, totals.labels)};
  const int64_t errors = totals.false_positives + totals.false_negatives;
  return {loss, ratio(2 * totals.hits, 2 * totals.hits + errors)};
}

}  // namespace flashgat
