#include "train/link_examples.h"

#include "data/link_pairs.h"
#include "graph/edge_list.h"

namespace flashgat {
namespace {

constexpr int64_t kFewestForScoring = 100;  // so that a few edges still get a steady figure

// A row for each node.
Csr<char> draw_negatives(const PairDraw& draw) {
  const bool scoring = draw.pool == NonEdges::Pool::scoring;
  const int64_t wanted = std::max(draw.positives.entries(), scoring ? kFewestForScoring : 0);
  const double tries = draw.non_edges.tries_for(wanted, draw.pool);
  const std::span<const NodeId> firsts = draw.non_edges.firsts();
  Csr<char> negatives;
  negatives.offsets.assign(draw.positives.rows() + 1, 0);
  std::vector<Buffer<NodeId>> drawn(std::min(threads(), task_count(20 * wanted)));
  parallel_for(static_cast<int>(drawn.size()), [&](int task) {
    NonEdges::Drawer drawer(draw.non_edges, draw.pool, draw.key);
    Buffer<NodeId> own;
    const Range mine = share(std::ssize(firsts), task, static_cast<int>(drawn.size()));
    for (const NodeId node : firsts.subspan(mine.begin, mine.size())) {
      const int64_t before = std::ssize(own);
      drawer.draw(node, tries, own);
      negatives.offsets[node + 1] = std::ssize(own) - before;
    }
    drawn[task] = std::move(own);
  });
  std::partial_sum(negatives.offsets.begin(), negatives.offsets.end(), negatives.offsets.begin());
  negatives.indices.resize(negatives.entries());
  NodeId* end = negatives.indices.data();
  for (const Buffer<NodeId>& some : drawn) end = std::ranges::copy(some, end).out;
  return negatives;
}

PairDraw scoring_draw(const Graph& pairs, const NonEdges& non_edges) {
  return {pairs.block()->by_receiver(), non_edges, NonEdges::Pool::scoring, key_of(pairs)};
}

}  // namespace

VisibleGraph::VisibleGraph(const Dataset& dataset) : dataset_(dataset), graph_(dataset.graph) {
  if (dataset.level != Level::link) return;
  const std::vector<Use> uses = use_of_pairs(dataset);
  std::vector<int32_t> kept;
  EdgeList edges;
  int32_t edge = 0;
  for_each_edge(dataset.graph, [&](NodeId sender, NodeId receiver) {
    if (uses[edge++] > Use::train) return;
    kept.push_back(edge - 1);
    edges.add(sender, receiver);
  });
  graph_ = edges.into_graph(graph_.node_count());
  const auto select = [&](const Matrix<float>& values) {
    if (values.cols() == 0) return values;
    require(values.rows() == edge, "the graph has {} edges, but there are values for {}", edge,
            values.rows());
    return select_rows(values, kept);
  };
  values_ = {select(dataset.edge_weights), select(dataset.edge_features)};
}

RawGraph VisibleGraph::raw() const {
  if (dataset_.level != Level::link) return RawGraph::of(dataset_);
  return {graph_, dataset_.features, values_.weights,      values_.features,
          {},     dataset_.node_ids, dataset_.side_of_node};
}

Examples link_examples(const ModelSpec& spec, const NetworkData& data, const PairDraw& draw) {
  const Csr<char> negatives = draw_negatives(draw);
  const int64_t nodes = draw.positives.rows();
  const int64_t count = draw.positives.entries() + negatives.entries();
  Adjacency pairs = {nodes, Buffer<int64_t>(nodes + 1), Buffer<NodeId>(count),
                     Buffer<EdgeId>(count)};
  Matrix<float> labels;
  labels.resize(count, 1);
  std::ranges::transform(draw.positives.offsets, negatives.offsets, pairs.offsets.begin(),
                         std::plus());
  const int tasks = task_count(4 * count + 20 * nodes);
  parallel_for(tasks, [&](int task) {
    const Range mine = share(nodes, task, tasks);
    int64_t at = pairs.offsets[mine.begin];
    const auto add = [&](std::span<const NodeId> others, float label) {
      for (const NodeId other : others) {
        pairs.indices[at] = other;
        pairs.values[at] = at;
        labels.values()[at++] = label;
      }
    };
    for (int64_t node = mine.begin; node < mine.end; ++node) {
      add(row_indices(draw.positives, node), 1);
      add(row_indices(negatives, node), 0);
    }
  });
  NetworkInput input = data.whole(hops_of(spec.layers));
  input.pairs =
      data.backend().place(std::make_shared<Block>(std::move(pairs), std::vector<NodeId>(), count));
  return {std::move(input),
          Targets(data.backend(), spec, std::move(labels), draw.pool == NonEdges::Pool::training)};
}

std::optional<Examples> link_examples(const ModelSpec& spec, const NetworkData& data,
                                      const Graph& pairs, const NonEdges& non_edges) {
  if (pairs.edge_count() == 0) return {};
  Examples examples = link_examples(spec, data, scoring_draw(pairs, non_edges));
  require(examples.input.output_rows() > pairs.edge_count(),
          "nearly every pair of nodes is linked, so there are none to compare links with");
  return examples;
}

Graph negatives_for(const Graph& pairs, const NonEdges& non_edges) {
  const Csr<char> drawn = draw_negatives(scoring_draw(pairs, non_edges));
  EdgeList negatives;
  for (int64_t node = 0; node < drawn.rows(); ++node) {
    for (const NodeId other : row_indices(drawn, node)) negatives.add(other, node);
  }
  return negatives.into_graph(drawn.rows());
}

RandomKey key_of(const Graph& pairs) {
  uint64_t bits = 0;
  for_each_edge(pairs, [&](NodeId a, NodeId b) { bits += pair_bits({}, a, b); });
  return RandomKey(bits);
}

}  // namespace flashgat
