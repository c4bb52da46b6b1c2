#include "train/targets.h"

#include <cmath>
#include <map>

namespace flashgat {

using Classes = std::vector<int32_t>;

std::string_view metric_name(Task task, Metric metric) {
  if (metric == Metric::roc_auc) return "roc_auc";
  return task == Task::classes ? "accuracy" : task == Task::multi_label ? "micro_f1" : "mae";
}

std::string_view metric_label(std::string_view name) {
  static const std::map<std::string_view, std::string_view> kLabels = {
      {"micro_f1", "micro-F1"}, {"macro_f1", "macro-F1"}, {"roc_auc", "ROC AUC"},
      {"mae", "MAE"},           {"rmse", "RMSE"},         {"r2", "R²"},
      {"mrr", "MRR"},           {"hits@1", "Hits@1"},     {"hits@10", "Hits@10"},
      {"hits@20", "Hits@20"}};
  return kLabels.contains(name) ? kLabels.at(name) : name;
}

bool is_better(Task task, double score, double other) {
  return task == Task::regression ? score < other : score > other;
}

Labels labels_by_row(const ModelSpec& spec, const Labels& labels, std::span<const NodeId> nodes,
                     LabelRows rows) {
  if (const auto* given = std::get_if<Classes>(&labels)) {
    Classes classes(rows.count, -1);
    for (size_t i = 0; i < nodes.size(); ++i) classes[rows.of_nodes[i]] = (*given)[nodes[i]];
    return classes;
  }
  const auto& given = std::get<Matrix<float>>(labels);
  Matrix<float> numbers(rows.count, given.cols(), NAN);
  for (size_t i = 0; i < nodes.size(); ++i) {
    for (int64_t c = 0; c < given.cols(); ++c) {
      const float label = given(nodes[i], c);
      numbers(rows.of_nodes[i], c) =
          spec.targets.empty() ? label : static_cast<float>(spec.targets[c].standardise(label));
    }
  }
  return numbers;
}

int64_t count_labels(const Labels& labels, std::span<const NodeId> nodes) {
  const auto* rows = std::get_if<Matrix<float>>(&labels);
  int64_t count = 0;
  for (const NodeId node : nodes) {
    count += rows != nullptr ? std::count_if(rows->row(node), rows->row(node + 1),
                                             [](float v) { return !std::isnan(v); })
                             : (std::get<Classes>(labels)[node] >= 0 ? 1 : 0);
  }
  return count;
}

Targets::Targets(const Backend<float>& backend, const ModelSpec& spec, Labels of_rows,
                 bool for_training)
    : task_(spec.task), metric_(spec.metric) {
  const bool ranks = metric_ == Metric::roc_auc && !for_training;
  const auto owner = std::make_shared<Labels>(std::move(of_rows));
  if (const auto* classes = std::get_if<Classes>(owner.get())) {
    label_count_ = std::ranges::count_if(*classes, [](int32_t label) { return label >= 0; });
    unseen_ = std::ranges::count(*classes, kUnseenClass);
    classes_ = backend.share<int32_t>(*classes, owner);
    if (ranks) add_ranking(backend, 0, *classes);
    return;
  }
  const auto& numbers = std::get<Matrix<float>>(*owner);
  label_count_ = std::ranges::count_if(numbers.values(), [](float v) { return !std::isnan(v); });
  numbers_ = backend.share<float>(numbers.values(), owner);
  if (spec.targets.size() == 1) deviation_ = spec.targets[0].deviation;
  for (int64_t c = 0; ranks && c < numbers.cols(); ++c) {
    Classes classes(numbers.rows());
    for (int64_t row = 0; row < numbers.rows(); ++row)
      classes[row] = std::isnan(numbers(row, c)) ? -1 : static_cast<int32_t>(numbers(row, c));
    add_ranking(backend, c, std::move(classes));
  }
}

void Targets::add_ranking(const Backend<float>& backend, int64_t column, Classes classes) {
  const int64_t pairs = std::ranges::count(classes, 0) * std::ranges::count(classes, 1);
  if (pairs == 0) return;
  const auto owner = std::make_shared<Classes>(std::move(classes));
  rankings_.push_back({column, pairs, backend.share<int32_t>(*owner, owner)});
}

void Targets::learn(const Backend<float>& backend, ConstView<float> logits, LossOutput out,
                    const LossGradient<float>& gradient) const {
  const ConstView<float> numbers = {numbers_.get(), logits.rows, logits.cols};
  if (task_ == Task::regression) return backend.squared_loss(logits, numbers, gradient, out);
  if (task_ == Task::multi_label) return backend.sigmoid_loss(logits, numbers, gradient, out);
  backend.softmax_loss(logits, {classes_.get(), static_cast<size_t>(logits.rows)}, gradient, out);
}

void Targets::score(const Backend<float>& backend, ConstView<float> logits,
                    LossTotals* totals) const {
  learn(backend, logits, {totals}, {});
  for (const Ranking& one : rankings_) {  // each weighed as if it had the first one's pairs
    backend.order_pairs(task_ == Task::classes ? logits : logits.col_range(one.column, 1),
                        {one.classes.get(), static_cast<size_t>(logits.rows)},
                        ratio(rankings_.front().pairs, one.pairs), totals);
  }
}

Evaluation Targets::evaluation(const LossTotals& totals) const {
  const double loss = mean_loss(totals);
  if (metric_ == Metric::roc_auc) {
    if (rankings_.empty()) return {loss, NAN};
    return {loss, totals.ordered_pairs /
                      static_cast<double>(2 * rankings_.front().pairs * std::ssize(rankings_))};
  }
  if (task_ == Task::classes) return {loss, ratio(totals.hits, totals.labels + unseen_)};
  if (task_ == Task::regression)
    return {loss, deviation_ * totals.absolute_error * ratio(1, totals.labels)};
  const int64_t errors = totals.false_positives + totals.false_negatives;
  return {loss, ratio(2 * totals.hits, 2 * totals.hits + errors)};
}

}  // namespace flashgat
