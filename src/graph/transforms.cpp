#include <algorithm>
#include <variant>

#include "core/csr.h"
#include "flashgat/graph.h"
#include "graph/edge_list.h"

namespace flashgat {
namespace {

// Two counting sorts, by sender and then by receiver, put duplicates side by side in linear time.
Graph distinct_edges(const Graph& graph, bool both_directions) {
  using NoValue = std::monostate;
  const auto edges_by_sender = [&](const auto& emit) {
    for_each_edge(graph, [&](NodeId sender, NodeId receiver) {
      emit(sender, receiver, NoValue());
      if (both_directions) emit(receiver, sender, NoValue());
    });
  };
  const Csr<NoValue> sorted = transpose(
      group_by_row<NoValue>(graph.sender_count(), graph.receiver_count(), edges_by_sender));
  EdgeList edges;
  edges.reserve(sorted.entries());
  for (int64_t receiver = 0; receiver < sorted.rows(); ++receiver) {
    NodeId previous = -1;
    for (const NodeId sender : row_indices(sorted, receiver)) {
      if (sender != previous) edges.add(sender, receiver);
      previous = sender;
    }
  }
  return edges.into_graph(graph.sender_count(), graph.receiver_count());
}

}  // namespace

Graph with_self_loops(const Graph& graph) {
  const int64_t loops = std::min(graph.sender_count(), graph.receiver_count());
  EdgeList edges;
  edges.reserve(graph.edge_count() + loops);
  for_each_edge(graph, [&](NodeId sender, NodeId receiver) {
    if (sender != receiver) edges.add(sender, receiver);
  });
  for (int64_t node = 0; node < loops; ++node) edges.add(node, node);
  return edges.into_graph(graph.sender_count(), graph.receiver_count());
}

Graph merge_duplicates(const Graph& graph) { return distinct_edges(graph, false); }

Graph symmetrise(const Graph& graph) {
  graph.node_count();  // refuses a bipartite graph
  return distinct_edges(graph, true);
}

Graph batch(std::span<const Graph> graphs) {
  EdgeList edges;
  int64_t senders = 0;
  int64_t receivers = 0;
  for (const Graph& graph : graphs) {
    for_each_edge(graph,
                  [&](NodeId from, NodeId to) { edges.add(senders + from, receivers + to); });
    senders += graph.sender_count();
    receivers += graph.receiver_count();
  }
  return edges.into_graph(senders, receivers);
}

}  // namespace flashgat
