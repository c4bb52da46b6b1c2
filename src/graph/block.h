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

/// What one layer runs on, in some back end's memory: edges from sender rows to receiver rows. It
/// remembers the original node and edge ids, which dropout masks and edge values are looked up by.
class PlacedBlock {
 public:
  virtual ~PlacedBlock() = default;

  int64_t sender_count() const { return edges().cols(); }
  int64_t receiver_count() const { return edges().rows(); }
  int64_t edge_count() const { return edges().entries(); }

  /// The number of edges in the original graph.
  virtual int64_t graph_edges() const = 0;
  /// The ids of the sender rows, of which the receivers are then the first. If it is empty, a
  /// row's number is its id.
  virtual std::span<const NodeId> node_ids() const = 0;
  /// The id of a receiver that no edge enters, or −1.
  virtual NodeId isolated_receiver() const = 0;

  /// The block for `samples` interleaved copies of the graph: node n becomes n·samples + s, and
  /// edges likewise. Features of shape [N, samples, F] are then plain rows. The last one is kept.
  std::shared_ptr<const PlacedBlock> interleaved(int samples) const;

 private:
  virtual const PlacedCsr& edges() const = 0;
  virtual std::shared_ptr<const PlacedBlock> interleave(int samples) const = 0;

  mutable std::mutex interleaved_mutex_;
  mutable int interleaved_samples_ = 0;
  mutable std::shared_ptr<const PlacedBlock> interleaved_;
};

/// A block in the host's memory.
class Block final : public PlacedBlock {
 public:
  Block(Adjacency by_receiver, std::vector<NodeId> node_ids, int64_t graph_edges);

  int64_t graph_edges() const override { return graph_edges_; }
  std::span<const NodeId> node_ids() const override { return node_ids_; }
  NodeId isolated_receiver() const override { return isolated_receiver_; }

  const Adjacency& by_receiver() const { return edges_.by_row(); }
  const Adjacency& by_sender() const { return edges_.by_column(); }

 private:
  const PlacedCsr& edges() const override { return edges_; }
  std::shared_ptr<const PlacedBlock> interleave(int samples) const override;

  TwoWayCsr<EdgeId> edges_;
  std::vector<NodeId> node_ids_;
  int64_t graph_edges_;
  NodeId isolated_receiver_ = -1;
};

}  // namespace flashgat
