#include "report/explorer_sample.h"

namespace flashgat {

int64_t total_heads(const ModelSpec& spec) {
  int64_t heads = 0;
  for (const LayerOptions& layer : spec.layers)
    heads += layer.score == Score::none ? 0 : layer.heads;
  return heads;
}

std::vector<int32_t> explorer_sample(const Predictor::Prepared& prepared,
                                     std::span<const int32_t> first, int64_t bytes) {
  constexpr size_t kClump = 40;
  const bool of_graphs = prepared.spec().level == Level::graph;
  const Adjacency& edges = prepared.data.graph().block()->by_receiver();
  const int64_t edge_bytes = 16 + 3 * total_heads(prepared.spec());  // at the least
  const auto bytes_of = [&](int32_t one) -> int64_t {
    if (!of_graphs) return std::min(edges.row_size(one), kMostShownEdges) * edge_bytes;
    int64_t count = 0;
    for (const NodeId node : prepared.data.graphs().nodes_of(one)) count += edges.row_size(node);
    return count * edge_bytes;
  };
  std::vector<int32_t> order = all_rows(of_graphs ? prepared.data.graphs().count() : edges.rows());
  RandomStream(RandomKey(0)).shuffle(std::span(order));

  std::vector<int32_t> chosen;
  std::vector<bool> taken(order.size());
  const auto add = [&, most = bytes / 12](int32_t one) {
    if (taken[one] || bytes <= 0) return;
    taken[one] = true;
    if (bytes_of(one) > most ||
        (of_graphs && prepared.data.graphs().nodes_in({&one, 1}) > kMostShownNodes))
      return;
    chosen.push_back(one);
    bytes -= kDescriptionBytes + bytes_of(one);
  };
  const auto add_clump = [&](size_t begin) {
    for (size_t next = begin; !of_graphs && next < chosen.size() && chosen.size() < begin + kClump;
         ++next) {
      const std::span<const NodeId> senders = row_indices(edges, chosen[next]);
      for (const NodeId sender : senders.first(std::min<size_t>(senders.size(), kMostShownEdges)))
        add(sender);
    }
  };
  for (const int32_t one : first) {
    require(one >= 0 && one < std::ssize(order), "{} is not among the {} nodes or graphs", one,
            order.size());
    add(one);
  }
  add_clump(0);
  for (const int32_t one : order) {
    const size_t begin = chosen.size();
    add(one);
    add_clump(begin);
  }
  return chosen;
}

}  // namespace flashgat
