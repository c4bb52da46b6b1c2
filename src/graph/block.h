#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "core/csr.h"
#include "flashgat/graph.h"

namespace flashgat {

/// Neighbour lists whose values are the edges' ids in the original graph.
using Adjacency = Csr<EdgeId>;

/// What one layer runs on: edges from sender rows to receiver rows. It remembers the original node
/// and edge ids, which dropout masks and edge values are looked up by.
class Block {
 public:
  /// `node_ids` names the sender rows, of which the receivers are then the first. If it is empty,
  /// a row's number is its id. `graph_edges` is the number of edges in the original graph.
  Block(Adjacency by_receiver, std::vector<NodeId> node_ids, int64_t graph_edges);

  int64_t sender_count() const { return by_receiver().cols; }
  int64_t receiver_count() const { return by_receiver().rows(); }
  int64_t edge_count() const { return by_receiver().entries(); }
  int64_t graph_edges() const { return graph_edges_; }
  std::span<const NodeId> node_ids() const { return node_ids_; }

  const Adjacency& by_receiver() const { return edges_.by_row(); }
  const Adjacency& by_sender() const { return edges_.by_column(); }

  /// The id of a receiver that no edge enters, or −1.
  NodeId isolated_receiver() const { return isolated_receiver_; }

  /// The block for `samples` interleaved copies of the graph: node n becomes n·samples + s, and
  /// edges likewise. Features of shape [N, samples, F] are then plain rows. The last one is kept.
  std::shared_ptr<const Block> interleaved(int samples) const;

 private:
  TwoWayCsr<EdgeId> edges_;
  std::vector<NodeId> node_ids_;
  int64_t graph_edges_;
  NodeId isolated_receiver_ = -1;

  mutable std::mutex interleaved_mutex_;
  mutable int interleaved_samples_ = 0;
  mutable std::shared_ptr<const Block> interleaved_;
};

}  // namespace flashgat
