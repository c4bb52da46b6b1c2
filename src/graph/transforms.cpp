#include <algorithm>

#include "flashgat/graph.h"
#include "graph/edge_list.h"

namespace flashgat {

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
