#pragma once

#include <optional>

#include "nn/network.h"
#include "train/targets.h"

namespace flashgat {

/// A model's form with the data that it runs on.
struct Problem {
  const ModelSpec& spec;
  const NetworkData& data;
  const Labels& labels;

  /// For the logits of `nodes`, or of graphs. A model that takes labels as input is given those of
  /// `shown`.
  NetworkInput input(std::span<const NodeId> nodes, std::span<const NodeId> shown,
                     bool for_training = false) const;
};

/// Some labelled nodes, graphs or pairs, with what a network must compute for them.
struct Examples {
  NetworkInput input;
  Targets targets;

  /// Empty if none of the nodes has a label.
  static std::optional<Examples> of(const Problem& problem, std::span<const NodeId> nodes,
                                    std::span<const NodeId> shown, bool for_training = false);

  /// Runs the network, without dropout, and totals its loss.
  void score(NetworkPass& pass, PlacedWeights<const float> weights, LossTotals* totals) const {
    targets.score(pass.backend(), pass.forward(weights, input), totals);
  }
};

/// Scores the examples, if there are any, and waits for the result.
std::optional<Evaluation> score(const std::optional<Examples>& examples,
                                PlacedWeights<const float> weights, NetworkPass& pass);

bool has_batch_statistics(const ModelSpec& spec);

}  // namespace flashgat
