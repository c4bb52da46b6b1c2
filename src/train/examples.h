#pragma once

#include <optional>

#include "flashgat/train.h"
#include "nn/network.h"

namespace flashgat {

Task task_of(const Labels& labels);
Evaluation evaluation_of(Task task, const LossTotals& totals);

/// Some labelled nodes: what a network must compute for them, and the loss and metric on that.
/// It holds no other node's label, so none can leak into a step.
class Examples {
 public:
  /// Empty if none of the nodes has a label.
  static std::optional<Examples> of(const NetworkData& data, size_t layers, const Labels& labels,
                                    std::span<const NodeId> nodes);

  const NetworkInput& input() const { return input_; }
  Task task() const { return classes_ ? Task::classes : Task::multi_label; }

  /// Also writes the mean loss's gradient, unless that view is empty.
  void total_loss(const Backend<float>& backend, ConstView<float> logits, LossOutput out,
                  MatrixView<float> gradient = {}) const;

  /// Runs the network, without dropout, and totals its loss.
  void score(NetworkPass& pass, PlacedWeights<const float> weights, LossTotals* totals) const {
    total_loss(pass.backend(), pass.forward(weights, input_), {totals});
  }

 private:
  void place(const Backend<float>& backend, const std::vector<int32_t>& classes,
             std::span<const NodeId> nodes);
  void place(const Backend<float>& backend, const Matrix<float>& targets,
             std::span<const NodeId> nodes);

  NetworkInput input_;
  // One of these, with a row for each row of logits: missing for those that are not examples.
  std::shared_ptr<const int32_t> classes_;
  std::shared_ptr<const float> targets_;
  int64_t label_count_ = 0;
};

/// Scores the examples, if there are any, and waits for the result.
std::optional<Evaluation> score(const std::optional<Examples>& examples,
                                PlacedWeights<const float> weights, NetworkPass& pass);

}  // namespace flashgat
