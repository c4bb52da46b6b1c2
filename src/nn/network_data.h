#pragma once

#include <mutex>
#include <vector>

#include "graph/receptive_field.h"
#include "nn/node_features.h"

namespace flashgat {

/// A receptive field with its features, in a back end's memory.
struct NetworkInput {
  std::vector<std::shared_ptr<const PlacedBlock>> blocks;  ///< For each layer with attention.
  PlacedFeatures features;          ///< One row for each sender of the first block.
  std::vector<NodeId> target_rows;  ///< Where each target lies in the last block's output.
  ConstView<float> edge_weights;    ///< Of the whole graph, as are its features. Optional.
  ConstView<float> edge_features;

  int64_t output_rows() const { return blocks.back()->receiver_count(); }
};

/// [edges, 1] and [edges, D], or without columns.
struct EdgeValues {
  Matrix<float> weights;
  Matrix<float> features;
};

/// A graph and its features as a network sees them, from which any nodes' input can be cut.
/// Cutting is done on the host, so a back end holds only what its inputs need. They borrow the
/// edge values.
class NetworkData {
 public:
  NetworkData(std::shared_ptr<const Backend<float>> backend, Graph graph, NodeFeatures features,
              EdgeValues edge_values = {});

  const Backend<float>& backend() const { return *backend_; }
  const Graph& graph() const { return graph_; }

  const NodeFeatures& features() const { return features_; }

  /// `hops` counts the layers with attention.
  NetworkInput whole(size_t hops, std::span<const NodeId> targets = {}) const;
  NetworkInput around(size_t hops, std::span<const NodeId> targets) const;

 private:
  std::shared_ptr<const Backend<float>> backend_;
  Graph graph_;
  NodeFeatures features_;
  PlacedFeatures edge_weights_;
  PlacedFeatures edge_features_;

  mutable std::once_flag placed_;  // the whole graph, which all inputs that need it share
  mutable std::shared_ptr<const PlacedBlock> whole_block_;
  mutable PlacedFeatures whole_features_;
};

}  // namespace flashgat
