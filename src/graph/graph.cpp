#include "flashgat/graph.h"

#include <limits>
#include <mutex>

#include "core/check.h"
#include "graph/block.h"

namespace flashgat {
namespace {

void check_endpoints(std::span<const NodeId> ids, int64_t count, const char* side) {
  constexpr int64_t kMaxNodes = std::numeric_limits<NodeId>::max();
  require(count >= 0 && count <= kMaxNodes, "Graph: the node count must be from 0 to {}, got {}",
          kMaxNodes, count);
  for (size_t edge = 0; edge < ids.size(); ++edge) {
    require(ids[edge] >= 0 && ids[edge] < count,
            "Graph: edge {} has {} {}, but the graph has {} of them, numbered from 0", edge, side,
            ids[edge], count);
  }
}

}  // namespace

struct Graph::Edges {
  int64_t sender_count = 0;
  int64_t receiver_count = 0;
  std::vector<NodeId> senders;
  std::vector<NodeId> receivers;
  std::once_flag built;
  std::shared_ptr<const Block> block;
};

Graph::Graph() : edges_(std::make_shared<Edges>()) {}

Graph::Graph(int64_t nodes, std::vector<NodeId> senders, std::vector<NodeId> receivers)
    : Graph(bipartite(nodes, nodes, std::move(senders), std::move(receivers))) {}

Graph Graph::bipartite(int64_t sender_count, int64_t receiver_count, std::vector<NodeId> senders,
                       std::vector<NodeId> receivers) {
  require(senders.size() == receivers.size(),
          "Graph: each edge needs both ends, got {} senders and {} receivers", senders.size(),
          receivers.size());
  check_endpoints(senders, sender_count, "sender");
  check_endpoints(receivers, receiver_count, "receiver");
  Graph graph;
  graph.edges_->sender_count = sender_count;
  graph.edges_->receiver_count = receiver_count;
  graph.edges_->senders = std::move(senders);
  graph.edges_->receivers = std::move(receivers);
  return graph;
}

int64_t Graph::sender_count() const { return edges_->sender_count; }
int64_t Graph::receiver_count() const { return edges_->receiver_count; }
int64_t Graph::edge_count() const { return std::ssize(edges_->senders); }
std::span<const NodeId> Graph::senders() const { return edges_->senders; }
std::span<const NodeId> Graph::receivers() const { return edges_->receivers; }

int64_t Graph::node_count() const {
  require(sender_count() == receiver_count(),
          "this needs one set of nodes, got a bipartite graph of {} senders and {} receivers",
          sender_count(), receiver_count());
  return sender_count();
}

std::shared_ptr<const Block> Graph::block() const {
  Edges& edges = *edges_;
  std::call_once(edges.built, [&] {
    const EdgeId count = edge_count();
    const auto in_order = [&](const auto& emit) {
      for (EdgeId id = 0; id < count; ++id) emit(edges.receivers[id], edges.senders[id], id);
    };
    edges.block = std::make_shared<Block>(
        group_by_row<EdgeId>(edges.receiver_count, edges.sender_count, in_order),
        std::vector<NodeId>(), count);
  });
  return edges.block;
}

}  // namespace flashgat
