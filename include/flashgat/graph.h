#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "flashgat/matrix.h"

namespace flashgat {

using NodeId = int32_t;
using EdgeId = int64_t;

class Block;

/// A list of directed edges, each from a sender to a receiver. An edge's id is its position.
/// Graphs never change; copies share their storage and may be used from several threads.
class Graph {
 public:
  Graph();
  Graph(int64_t nodes, std::vector<NodeId> senders, std::vector<NodeId> receivers);

  /// Senders and receivers are numbered separately.
  static Graph bipartite(int64_t sender_count, int64_t receiver_count, std::vector<NodeId> senders,
                         std::vector<NodeId> receivers);

  int64_t sender_count() const;
  int64_t receiver_count() const;
  int64_t node_count() const;  ///< An error if the two sides differ in size.
  int64_t edge_count() const;
  std::span<const NodeId> senders() const;
  std::span<const NodeId> receivers() const;

  /// The form that layers run on, built on first use.
  std::shared_ptr<const Block> block() const;

 private:
  struct Edges;
  std::shared_ptr<Edges> edges_;
};

/// The edges that are not loops, in their order, then one loop for each node (in a bipartite
/// graph, for each index that both sides have).
Graph with_self_loops(const Graph& graph);

/// Each distinct edge once, ordered by receiver and then by sender.
Graph merge_duplicates(const Graph& graph);

/// Each edge in both directions, merged and ordered as by merge_duplicates.
Graph symmetrise(const Graph& graph);

/// An edge j→i wherever a path of at most `hops` edges leads from j to i, so loops too.
/// Ordered as by merge_duplicates. More than 2³¹ edges are refused.
Graph k_hop(const Graph& graph, int hops);

/// One graph that holds the given ones side by side, nodes and edges in their order.
Graph batch(std::span<const Graph> graphs);

/// A padded batch of B square matrices of side N, stacked as [B·N, N], of which matrix b uses its
/// first sizes[b] rows and columns. Row i gathers from the columns j.
struct PaddedBatch {
  ConstView<float> matrices;
  std::span<const int64_t> sizes;
};

/// A graph of B·N nodes with an edge j→i where j is within `hops` steps of i, i itself included.
/// An entry above 0 is a step; a negative one is an error. Padding nodes see only themselves.
Graph from_padded_adjacency(const PaddedBatch& adjacency, int hops = 1);

/// The same from additive masks, in which 0 is an edge and a negative number is none.
Graph from_padded_bias(const PaddedBatch& bias);

/// The masks of from_padded_adjacency's graph: [B·N, N], 0 on edges and −1e9 elsewhere.
Matrix<float> adj_to_bias(const PaddedBatch& adjacency, int hops = 1);

}  // namespace flashgat
