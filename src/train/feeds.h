// Where an epoch's examples come from. This is all that differs between tasks in training.
#pragma once

#include <functional>

#include "train/examples.h"
#include "train/non_edges.h"

namespace flashgat {

/// The examples of one step. They may come in parts, which several threads cut and learn from.
struct Batch {
  using Learn = std::function<void(const Examples&)>;

  std::function<void(int task, const Learn& learn)> for_each_part;
  int64_t labels = 0;  ///< In all parts.
  int tasks = 1;       ///< Each has one part at least.

  static Batch of(const Examples& examples) {
    return {[&examples](int, const Learn& learn) { learn(examples); },
            examples.targets.label_count()};
  }
};

/// Calls `step` for each batch of an epoch. They depend on the run's key and the epoch alone.
using Feed =
    std::function<void(RandomKey key, int epoch, const std::function<void(const Batch&)>& step)>;

/// Keys from 0 up are the layers' initial weights.
enum class Purpose {
  dropout = -1,
  graph_order = -2,
  hidden_labels = -3,
  negatives = -4,
  hidden_links = -5
};

// Each borrows what `problem` refers to.

/// Half of the labels are the input, and the other half are predicted from it.
Feed hidden_label_feed(const Problem& problem, std::vector<NodeId> labelled);
/// The training nodes of a few graphs a step.
Feed node_group_feed(const Problem& problem, const Dataset& dataset, int graphs_per_step);
/// Shuffled batches of graphs.
Feed graph_feed(const Problem& problem, std::vector<int32_t> labelled, int graphs_per_step);
/// One step with fresh negatives. A share of `hidden` above 0 is taken out of the graph each
/// epoch, and only those pairs are predicted.
Feed link_feed(const Problem& problem, Graph pairs, NonEdges non_edges, double hidden);

}  // namespace flashgat
