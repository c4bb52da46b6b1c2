#pragma once

#include <optional>

#include "flashgat/train.h"
#include "nn/network.h"

namespace flashgat {

Task task_of(const Labels& labels);

/// Some labelled nodes: what a network must compute for them, and the loss and metric on that.
/// It holds no other node's label, so none can leak into a step.
class Examples {
 public:
  /// Empty if none of the nodes has a label.
  static std::optional<Examples> of(const NetworkData& data, const Labels& labels,
                                    std::span<const NodeId> nodes);

  const NetworkInput& input() const { return input_; }
  int64_t label_count() const { return label_count_; }

  /// Also writes the mean loss's gradient, unless that view is empty.
  Evaluation score(const Backend<float>& backend, ConstView<float> logits,
                   MatrixView<float> gradient = {}) const;

 private:
  NetworkInput input_;
  Labels targets_;  // one row for each row of logits; missing for rows that are not examples
  int64_t label_count_ = 0;
};

/// Runs the network on the examples, if there are any.
std::optional<Evaluation> score(const std::optional<Examples>& examples,
                                const Weights<float>& weights, NetworkPass& pass);

}  // namespace flashgat
