#pragma once

#include "data/split.h"
#include "flashgat/train.h"
#include "ops/backend.h"

namespace flashgat {

/// The labels of some nodes in a back end's memory, and the loss and the metric on them. It holds
/// no other node's label, so none can leak into a step.
class Targets {
 public:
  /// Where each node's logits will lie among so many rows.
  struct Rows {
    std::span<const NodeId> of_nodes;
    int64_t count;
  };
  Targets(const Backend<float>& backend, const ModelSpec& spec, const Labels& labels,
          std::span<const NodeId> nodes, Rows rows);

  /// Totals the loss, and writes the gradient of its mean. `class_weights` may be null.
  void learn(const Backend<float>& backend, ConstView<float> logits, LossOutput out,
             MatrixView<float> gradient, const float* class_weights) const;
  /// Totals all that `evaluation` needs.
  void score(const Backend<float>& backend, ConstView<float> logits, LossTotals* totals) const;
  Evaluation evaluation(const LossTotals& totals) const;

 private:
  Task task_;
  Metric metric_;
  double deviation_ = 1;  // of a regression's targets
  // One of these, with a row for each row of logits: missing for those that are not examples.
  std::shared_ptr<const int32_t> classes_;
  std::shared_ptr<const float> numbers_;
  int64_t label_count_ = 0;
  int64_t positives_ = 0;  // of class 1
  int64_t unseen_ = 0;
};

inline double mean_loss(const LossTotals& totals) {
  return totals.labels == 0 ? 0 : totals.loss / static_cast<double>(totals.labels);
}

inline double ratio(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace flashgat
