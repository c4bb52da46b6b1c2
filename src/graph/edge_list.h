#pragma once

#include <span>
#include <vector>

#include "flashgat/graph.h"

namespace flashgat {

/// Edges on their way to becoming a Graph.
class EdgeList {
 public:
  void reserve(int64_t edges) {
    senders_.reserve(edges);
    receivers_.reserve(edges);
  }
  void add(int64_t sender, int64_t receiver) {
    senders_.push_back(static_cast<NodeId>(sender));
    receivers_.push_back(static_cast<NodeId>(receiver));
  }

  Graph into_graph(int64_t nodes) { return into_graph(nodes, nodes); }
  Graph into_graph(int64_t sender_count, int64_t receiver_count) {
    return Graph::bipartite(sender_count, receiver_count, std::move(senders_),
                            std::move(receivers_));
  }

 private:
  std::vector<NodeId> senders_;
  std::vector<NodeId> receivers_;
};

/// Calls visit(sender, receiver) in the order of the edges' ids.
template <class Visit>
void for_each_edge(const Graph& graph, const Visit& visit) {
  const std::span<const NodeId> senders = graph.senders();
  const std::span<const NodeId> receivers = graph.receivers();
  for (size_t id = 0; id < senders.size(); ++id) visit(senders[id], receivers[id]);
}

}  // namespace flashgat
