#pragma once

#include "graph/block.h"

namespace flashgat {

/// Graphs that lie side by side in one, laid out so that a batch of any of them is quick to cut.
class GraphSet {
 public:
  /// Throws if a graph has no nodes, or if an edge joins two graphs.
  GraphSet(const Graph& edges, std::span<const int32_t> graph_of_node);

  int64_t count() const { return members_.rows(); }
  std::span<const NodeId> nodes_of(int32_t graph) const;
  int64_t nodes_in(std::span<const int32_t> graphs) const;

  struct Batch {
    std::shared_ptr<const Block> edges;
    /// From each row of `edges` to its graph. Its node_ids are the graphs' numbers.
    std::shared_ptr<const Block> members;
    Buffer<EdgeId> edge_ids;  ///< If the edges were renumbered, their numbers in the whole.
  };
  Batch batch(std::span<const int32_t> graphs, bool renumber_edges) const;

  /// Up to `count` runs of the graphs, with about the same number of nodes in each.
  std::vector<std::span<const int32_t>> runs(std::span<const int32_t> graphs, int64_t count) const;

 private:
  Csr<char> members_;  // each graph's nodes
  Adjacency edges_;    // a row for each of those, with senders counted from their graph's first
};

}  // namespace flashgat
