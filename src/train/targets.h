#pragma once

#include "data/split.h"
#include "flashgat/train.h"
#include "ops/backend.h"

namespace flashgat {

/// Where each node's logits will lie among so many rows.
struct LabelRows {
  std::span<const NodeId> of_nodes;
  int64_t count;
};
/// A label for each row of logits, standardised for a regression. Those of other nodes are left
/// out, so none can leak into a step.
Labels labels_by_row(const ModelSpec& spec, const Labels& labels, std::span<const NodeId> nodes,
                     LabelRows rows);

/// How many terms the loss of these nodes has.
int64_t count_labels(const Labels& labels, std::span<const NodeId> nodes);

/// Labels in a back end's memory, and the loss and the metric on them.
class Targets {
 public:
  /// Those `for_training` cannot be scored.
  Targets(const Backend<float>& backend, const ModelSpec& spec, Labels of_rows,
          bool for_training = false);

  int64_t label_count() const { return label_count_; }

  /// Totals the loss, and writes its gradient.
  void learn(const Backend<float>& backend, ConstView<float> logits, LossOutput out,
             const LossGradient<float>& gradient) const;
  /// Totals all that `evaluation` needs.
  void score(const Backend<float>& backend, ConstView<float> logits, LossTotals* totals) const;
  Evaluation evaluation(const LossTotals& totals) const;

 private:
  // A column that has both classes. The ROC AUC is the mean of theirs.
  struct Ranking {
    int64_t column;
    int64_t pairs;
    std::shared_ptr<const int32_t> classes;
  };
  void add_ranking(const Backend<float>& backend, int64_t column, std::vector<int32_t> classes);

  Task task_;
  Metric metric_;
  double deviation_ = 1;  // of a regression's targets
  // One of these, with a row for each row of logits: missing for those that are not examples.
  std::shared_ptr<const int32_t> classes_;
  std::shared_ptr<const float> numbers_;
  int64_t label_count_ = 0;
  std::vector<Ranking> rankings_;
  int64_t unseen_ = 0;
};

inline double mean_loss(const LossTotals& totals) {
  return totals.labels == 0 ? 0 : totals.loss / static_cast<double>(totals.labels);
}

inline double ratio(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace flashgat
