#pragma once

#include <mutex>
#include <vector>

#include "graph/graph_set.h"
#include "graph/receptive_field.h"
#include "nn/node_features.h"

namespace flashgat {

/// A receptive field with its features, in a back end's memory.
struct NetworkInput {
  std::vector<std::shared_ptr<const PlacedBlock>> blocks;  ///< For each layer with attention.
  PlacedFeatures features;          ///< One row for each sender of the first block.
  std::vector<NodeId> target_rows;  ///< Where each target lies among the logits.
  PlacedFeatures edge_weights;      ///< By the blocks' edge ids, as are the features. Optional.
  PlacedFeatures edge_features;

  // At most one of these, unless the logits are the nodes' own.
  std::shared_ptr<const PlacedBlock> members;  ///< Of graphs, to be pooled before the last layer.
  std::shared_ptr<const PlacedBlock> pairs;    ///< To be scored after it.

  int64_t output_rows() const {
    return pairs ? pairs->edge_count() : (members ? members : blocks.back())->receiver_count();
  }
};

/// [edges, 1] and [edges, D], or without columns.
struct EdgeValues {
  Matrix<float> weights;
  Matrix<float> features;
};

/// Runs of graphs that are small enough to stay in one core's cache through a whole network, and
/// so faster than one batch whose every step is shared among the cores.
struct GraphParts {
  std::vector<std::span<const int32_t>> runs;
  int tasks = 1;

  auto of(int task) const {
    const Range mine = share(std::ssize(runs), task, tasks);
    return std::span(runs).subspan(mine.begin, mine.size());
  }
};

/// A graph and its features as a network sees them, from which any nodes' input can be cut.
/// Cutting is done on the host, so a back end holds only what its inputs need.
class NetworkData {
 public:
  NetworkData(std::shared_ptr<const Backend<float>> backend, Graph graph, NodeFeatures features,
              EdgeValues edge_values = {}, std::optional<GraphSet> graphs = {});

  const Backend<float>& backend() const { return *backend_; }
  const Graph& graph() const { return graph_; }
  const NodeFeatures& features() const { return features_; }
  const NodeFeatures& edge_weights() const { return edge_weights_; }
  const NodeFeatures& edge_features() const { return edge_features_; }

  /// `hops` counts the layers with attention.
  NetworkInput whole(size_t hops, std::span<const NodeId> targets = {}) const;
  NetworkInput around(size_t hops, std::span<const NodeId> targets) const;

  /// These need the graphs to have been given.
  const GraphSet& graphs() const { return graphs_.value(); }  // NOLINT(*-optional-access)
  NetworkInput of_graphs(size_t hops, std::span<const int32_t> targets) const;
  GraphParts parts(std::span<const int32_t> targets) const;

 private:
  std::shared_ptr<const Backend<float>> backend_;
  Graph graph_;
  NodeFeatures features_;
  NodeFeatures edge_weights_;
  NodeFeatures edge_features_;
  std::optional<GraphSet> graphs_;
  PlacedFeatures whole_edge_weights_ = edge_weights_.place(*backend_);
  PlacedFeatures whole_edge_features_ = edge_features_.place(*backend_);

  mutable std::once_flag placed_;  // the whole graph, which all inputs that need it share
  mutable std::shared_ptr<const PlacedBlock> whole_block_;
  mutable PlacedFeatures whole_features_;
};

}  // namespace flashgat
