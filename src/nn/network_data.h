#pragma once

#include <mutex>
#include <vector>

#include "graph/receptive_field.h"
#include "nn/node_features.h"

namespace flashgat {

/// A receptive field with its features, in a back end's memory.
struct NetworkInput {
  std::vector<std::shared_ptr<const PlacedBlock>> blocks;  ///< First layer first.
  PlacedFeatures features;          ///< One row for each sender of the first block.
  std::vector<NodeId> target_rows;  ///< Where each target lies in the last block's output.

  int64_t output_rows() const { return blocks.back()->receiver_count(); }
};

/// A graph and its features as a network sees them, from which any nodes' input can be cut.
/// Cutting is done on the host, so a back end holds only what its inputs need.
class NetworkData {
 public:
  NetworkData(std::shared_ptr<const Backend<float>> backend, Graph graph, NodeFeatures features)
      : backend_(std::move(backend)), graph_(std::move(graph)), features_(std::move(features)) {}

  const Backend<float>& backend() const { return *backend_; }
  const Graph& graph() const { return graph_; }

  NetworkInput whole(size_t layers, std::span<const NodeId> targets = {}) const;
  NetworkInput around(size_t layers, std::span<const NodeId> targets) const;

 private:
  std::shared_ptr<const Backend<float>> backend_;
  Graph graph_;
  NodeFeatures features_;

  mutable std::once_flag placed_;  // the whole graph, which all inputs that need it share
  mutable std::shared_ptr<const PlacedBlock> whole_block_;
  mutable PlacedFeatures whole_features_;
};

}  // namespace flashgat
