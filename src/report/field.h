#pragma once

#include "predict/prepared.h"

namespace flashgat {

/// All that some nodes' or one graph's prediction depends on, copied out to be run on the CPU as it
/// is or without an edge. Its nodes and edges have numbers of their own, called rows and entries.
class Field {
 public:
  static Field of_nodes(const Predictor::Prepared& prepared, std::span<const NodeId> nodes);
  static Field of_graph(const Predictor::Prepared& prepared, int32_t graph);

  /// Each layer runs on the first of these rows. Its values are the entries' own numbers.
  const Adjacency& edges() const { return edges_; }
  NodeId node(int64_t row) const { return nodes_[row]; }
  /// The rows of the nodes that were asked for, or of all in the graph.
  std::span<const NodeId> targets() const { return targets_; }
  /// [entries, 1], or empty.
  ConstView<float> edge_weights() const { return input_.edge_weights.rows.dense; }
  int64_t cycles() const { return forward_cycles(input_, layers_); }

  /// Returns the outputs for the graph, or for the first node. The watcher sees only the entries of
  /// the rows that each layer has.
  std::vector<float> run(const AttentionWatcher& watcher = {}) { return run(input_, watcher); }
  /// The same without the edges from one row to another, nor those back unless the model is
  /// directed.
  std::vector<float> run_without(NodeId sender, NodeId receiver);

 private:
  Field(const Predictor::Prepared& prepared, std::span<const std::shared_ptr<const Block>> blocks,
        std::span<const LayerOptions> layers);
  std::vector<std::shared_ptr<const PlacedBlock>> blocks_of(const Adjacency& edges) const;
  std::vector<float> run(const NetworkInput& input, const AttentionWatcher& watcher);

  const Predictor::Prepared& prepared_;
  std::vector<LayerOptions> layers_;
  std::vector<NodeId> nodes_;
  std::vector<NodeId> targets_;
  Adjacency edges_;
  std::vector<std::pair<int64_t, int64_t>> sizes_;  // each layer's receivers and senders
  NodeFeatures features_;
  NetworkInput input_;
  NetworkPass pass_;
};

}  // namespace flashgat
