#include "graph/graph_set.h"

namespace flashgat {
namespace {

Csr<char> members_of(const Adjacency& incoming, std::span<const int32_t> graph_of_node) {
  const int64_t nodes = incoming.rows();
  require(std::ssize(graph_of_node) == nodes,
          "the graph has {} nodes, but graph_of_node has {} entries", nodes, graph_of_node.size());
  require(nodes > 0, "there are no graphs, since there are no nodes");
  const auto [least, most] = std::ranges::minmax(graph_of_node);
  require(least >= 0 && most < nodes, "graph_of_node must count the graphs from 0, but it has {}",
          least < 0 ? least : most);
  Csr<char> members = group_by_row<char>(most + 1, nodes, [&](const auto& emit) {
    for (NodeId node = 0; node < nodes; ++node) emit(graph_of_node[node], node, 0);
  });
  for (int64_t graph = 0; graph < members.rows(); ++graph) {
    require(members.row_size(graph) > 0, "graph {} has no nodes", graph);
    // Rows of one length side by side let the processor predict where each ends.
    std::ranges::sort(members.indices.begin() + members.offsets[graph],
                      members.indices.begin() + members.offsets[graph + 1], {},
                      [&](NodeId node) { return incoming.row_size(node) << 32 | node; });
  }
  return members;
}

}  // namespace

GraphSet::GraphSet(const Graph& edges, std::span<const int32_t> graph_of_node)
    : members_(members_of(edges.block()->by_receiver(), graph_of_node)),
      edges_(select_rows(edges.block()->by_receiver(), members_.indices)) {
  std::vector<NodeId> place(graph_of_node.size());
  for (int64_t row = 0; row < edges_.rows(); ++row) {
    const NodeId node = members_.indices[row];
    place[node] = static_cast<NodeId>(row - members_.offsets[graph_of_node[node]]);
  }
  for_each_entry(edges_, [&](int64_t row, NodeId sender, EdgeId) {
    const NodeId receiver = members_.indices[row];
    require(graph_of_node[sender] == graph_of_node[receiver],
            "an edge joins node {} of graph {} to node {} of graph {}", sender,
            graph_of_node[sender], receiver, graph_of_node[receiver]);
  });
  for (NodeId& sender : edges_.indices) sender = place[sender];
}

std::span<const NodeId> GraphSet::nodes_of(int32_t graph) const {
  require(graph >= 0 && graph < count(), "graph {} is not among the {} graphs", graph, count());
  return row_indices(members_, graph);
}

int64_t GraphSet::nodes_in(std::span<const int32_t> graphs) const {
  int64_t nodes = 0;
  for (const int32_t graph : graphs) nodes += std::ssize(nodes_of(graph));
  return nodes;
}

GraphSet::Batch GraphSet::batch(std::span<const int32_t> graphs, bool renumber_edges) const {
  const int64_t nodes = nodes_in(graphs);
  require(nodes <= INT32_MAX, "a batch cannot have {} nodes", nodes);
  const auto first_edge = [&](int32_t graph) { return edges_.offsets[members_.offsets[graph]]; };
  int64_t edge_count = 0;
  for (const int32_t graph : graphs) edge_count += first_edge(graph + 1) - first_edge(graph);

  Adjacency edges = {nodes, Buffer<int64_t>(nodes + 1), Buffer<NodeId>(edge_count),
                     Buffer<EdgeId>(edge_count)};
  Adjacency members = {nodes, {0}, Buffer<NodeId>(nodes), Buffer<EdgeId>(nodes)};
  std::vector<NodeId> ids(nodes);
  edges.offsets[0] = 0;
  for (const int32_t graph : graphs) {
    const auto row = static_cast<NodeId>(members.entries());
    const int64_t size = members_.row_size(graph);
    const int64_t from = first_edge(graph);
    const int64_t to = edges.offsets[row];
    const int64_t* ends = &edges_.offsets[members_.offsets[graph] + 1];
    std::ranges::copy(row_indices(members_, graph), &ids[row]);
    std::transform(ends, ends + size, &edges.offsets[row + 1],
                   [=](int64_t end) { return end - from + to; });
    std::transform(edges_.indices.data() + from, edges_.indices.data() + ends[size - 1],
                   edges.indices.data() + to, [=](NodeId sender) { return sender + row; });
    std::copy(edges_.values.data() + from, edges_.values.data() + ends[size - 1],
              edges.values.data() + to);
    members.offsets.push_back(row + size);
  }
  std::iota(members.indices.begin(), members.indices.end(), 0);
  std::iota(members.values.begin(), members.values.end(), 0);

  Buffer<EdgeId> edge_ids;
  if (renumber_edges) {
    edge_ids = std::exchange(edges.values, Buffer<EdgeId>(edge_count));
    std::iota(edges.values.begin(), edges.values.end(), 0);
  }
  return {
      std::make_shared<Block>(std::move(edges), std::move(ids),
                              renumber_edges ? edge_count : edges_.entries()),
      std::make_shared<Block>(std::move(members), std::vector(graphs.begin(), graphs.end()), nodes),
      std::move(edge_ids)};
}

std::vector<std::span<const int32_t>> GraphSet::runs(std::span<const int32_t> graphs,
                                                     int64_t count) const {
  const int64_t nodes = nodes_in(graphs);
  std::vector<std::span<const int32_t>> runs;
  int64_t before = 0;
  int64_t last_run = -1;
  for (const int32_t& graph : graphs) {
    const int64_t size = members_.row_size(graph);
    const int64_t run = (before + size / 2) * count / nodes;  // where its middle lies
    if (std::exchange(last_run, run) != run) runs.emplace_back(&graph, 0);
    runs.back() = {runs.back().data(), &graph + 1};
    before += size;
  }
  return runs;
}

}  // namespace flashgat
