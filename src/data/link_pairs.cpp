#include "data/link_pairs.h"

#include "core/csr.h"
#include "data/split.h"
#include "graph/edge_list.h"

namespace flashgat {

std::vector<Use> use_of_pairs(const Dataset& dataset) {
  const std::span<const NodeId> senders = dataset.graph.senders();
  const std::span<const NodeId> receivers = dataset.graph.receivers();
  std::vector<Use> uses(senders.size());
  for (const int32_t edge : dataset.train) uses.at(edge) = Use::train;
  for (const int32_t edge : dataset.validation) uses.at(edge) = Use::validation;
  for (const int32_t edge : dataset.test) uses.at(edge) = Use::test;

  const int64_t nodes = dataset.graph.node_count();
  const Csr<int32_t> pairs = group_by_row<int32_t>(nodes, nodes, [&](const auto& emit) {
    for (int32_t edge = 0; edge < std::ssize(uses); ++edge)
      emit(std::min(senders[edge], receivers[edge]), std::max(senders[edge], receivers[edge]),
           edge);
  });
  std::vector<Use> last(nodes);  // with each partner of one node
  for (int64_t node = 0; node < nodes; ++node) {
    const auto each = [&](const auto& visit) {
      for (int64_t at = pairs.offsets[node]; at < pairs.offsets[node + 1]; ++at)
        visit(last[pairs.indices[at]], uses[pairs.values[at]]);
    };
    each([](Use& of_pair, Use) { of_pair = Use::none; });
    each([](Use& of_pair, Use own) { of_pair = std::max(of_pair, own); });
    each([](Use of_pair, Use& own) { own = of_pair; });
  }
  return uses;
}

Graph pairs_of(const Dataset& dataset, std::span<const int32_t> edges) {
  const std::span<const NodeId> senders = dataset.graph.senders();
  const std::span<const NodeId> receivers = dataset.graph.receivers();
  EdgeList pairs;
  for (const int32_t edge : edges) {
    require(edge >= 0 && edge < std::ssize(senders), "edge {} is not among the graph's {} edges",
            edge, senders.size());
    const auto [first, second] = ordered_pair(senders[edge], receivers[edge], dataset.side_of_node);
    if (first != second) pairs.add(second, first);
  }
  return merge_duplicates(pairs.into_graph(dataset.graph.node_count()));
}

Dataset link_dataset(const Graph& graph, Features features, bool bipartite) {
  Dataset dataset = {.graph = graph, .features = std::move(features), .level = Level::link};
  if (bipartite) {
    const int64_t senders = graph.sender_count();
    EdgeList edges;
    for_each_edge(graph, [&](NodeId from, NodeId to) { edges.add(from, senders + to); });
    dataset.graph = edges.into_graph(senders + graph.receiver_count());
    dataset.side_of_node.assign(senders, 0);
    dataset.side_of_node.resize(dataset.graph.node_count(), 1);
  }
  deal_splits(dataset);
  return dataset;
}

}  // namespace flashgat
