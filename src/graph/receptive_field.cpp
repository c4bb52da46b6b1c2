#include "graph/receptive_field.h"

#include <algorithm>
#include <cstdlib>

#include "core/check.h"

namespace flashgat {
namespace {

constexpr double kWorthPruningBelow = 0.75;  // of the whole graph's rows and edges

// Nodes in the order of their distance from the targets, so that each layer's receivers are the
// first of its senders.
class Rings {
 public:
  // calloc leaves the pages that are never touched unmapped, so a small field stays cheap.
  explicit Rings(int64_t graph_nodes)
      : row_plus_one_(static_cast<NodeId*>(std::calloc(graph_nodes + 1, sizeof(NodeId))),
                      &std::free) {
    if (!row_plus_one_) throw std::bad_alloc();
  }

  void add(NodeId node) {
    if (std::exchange(row_plus_one_[node], 1) == 0) nodes_.push_back(node);
  }

  // Rows of one length side by side let the processor predict where each ends. Within a length,
  // sorting by id keeps whatever locality the graph's numbering has.
  void close_ring(const Adjacency& incoming) {
    constexpr int64_t kLongRow = 16;
    std::ranges::sort(
        nodes_.begin() + (ends_.empty() ? 0 : ends_.back()), nodes_.end(), {},
        [&](NodeId node) { return std::min(incoming.row_size(node), kLongRow) << 32 | node; });
    ends_.push_back(std::ssize(nodes_));
  }

  void grow(const Adjacency& incoming) {
    const int64_t begin = ends_.size() < 2 ? 0 : ends_[ends_.size() - 2];
    for (int64_t row = begin; row < ends_.back(); ++row) {
      for (const NodeId sender : row_indices(incoming, nodes_[row])) add(sender);
    }
    close_ring(incoming);
  }

  void number_rows() {
    NodeId count = 0;
    for (const NodeId node : nodes_) row_plus_one_[node] = ++count;
  }

  NodeId row_of(NodeId node) const { return row_plus_one_[node] - 1; }
  std::span<const NodeId> within(int hops) const { return std::span(nodes_).first(ends_[hops]); }

 private:
  std::unique_ptr<NodeId[], decltype(&std::free)> row_plus_one_;  // NOLINT(*-avoid-c-arrays)
  std::vector<NodeId> nodes_;
  std::vector<int64_t> ends_;
};

bool worth_pruning(const Rings& rings, const Adjacency& incoming, int layers) {
  int64_t pruned = 0;
  for (int hops = 0; hops < layers; ++hops) {
    pruned += std::ssize(rings.within(hops + 1));
    for (const NodeId node : rings.within(hops)) pruned += incoming.row_size(node);
  }
  const int64_t whole = layers * (incoming.rows() + incoming.entries());
  return static_cast<double>(pruned) < kWorthPruningBelow * static_cast<double>(whole);
}

std::shared_ptr<const Block> cut_block(const Rings& rings, const Adjacency& incoming, int hops) {
  const std::span<const NodeId> senders = rings.within(hops + 1);
  Adjacency edges = select_rows(incoming, rings.within(hops));
  edges.cols = std::ssize(senders);
  for (NodeId& sender : edges.indices) sender = rings.row_of(sender);
  return std::make_shared<Block>(std::move(edges), std::vector(senders.begin(), senders.end()),
                                 incoming.entries());
}

}  // namespace

void check_node(const Graph& graph, NodeId node) {
  const int64_t nodes = graph.node_count();
  require(node >= 0 && node < nodes, "node {} is not among the graph's {} nodes", node, nodes);
}

ReceptiveField whole_field(const Graph& graph, std::span<const NodeId> targets, int layers) {
  for (const NodeId node : targets) check_node(graph, node);
  return {std::vector(layers, graph.block()), {targets.begin(), targets.end()}};
}

ReceptiveField receptive_field(const Graph& graph, std::span<const NodeId> targets, int layers) {
  ReceptiveField field = whole_field(graph, targets, layers);
  if (targets.empty()) return field;
  const Adjacency& incoming = graph.block()->by_receiver();

  Rings rings(graph.node_count());
  for (const NodeId node : targets) rings.add(node);
  rings.close_ring(incoming);
  for (int hops = 0; hops < layers; ++hops) rings.grow(incoming);
  if (!worth_pruning(rings, incoming, layers)) return field;

  rings.number_rows();
  for (NodeId& target : field.target_rows) target = rings.row_of(target);
  for (int hops = 0; hops < layers; ++hops) {
    const int layer = layers - 1 - hops;
    const bool stopped_growing =
        hops > 0 && rings.within(hops - 1).size() == rings.within(hops).size();
    field.blocks[layer] =
        stopped_growing ? field.blocks[layer + 1] : cut_block(rings, incoming, hops);
  }
  return field;
}

}  // namespace flashgat
