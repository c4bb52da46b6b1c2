#pragma once

#include <memory>
#include <span>
#include <vector>

#include "graph/block.h"

namespace flashgat {

/// The blocks that a model must run, first layer first, to get its outputs for some target nodes.
struct ReceptiveField {
  std::vector<std::shared_ptr<const Block>> blocks;
  std::vector<NodeId> target_rows;  ///< Where each target lies in the last block's output.

  /// The nodes whose features the first block reads. Empty if that is every node, in order.
  std::span<const NodeId> input_nodes() const { return blocks.front()->node_ids(); }
};

/// Throws unless the graph has this node.
void check_node(const Graph& graph, NodeId node);

/// Every layer runs on the whole graph.
ReceptiveField whole_field(const Graph& graph, std::span<const NodeId> targets, int layers);

/// Only the nodes and edges that can affect the targets. The cost follows the size of the field,
/// not that of the graph. Where little would be saved, the result is whole_field's, so that
/// several fields share one block and one feature matrix.
ReceptiveField receptive_field(const Graph& graph, std::span<const NodeId> targets, int layers);

}  // namespace flashgat
