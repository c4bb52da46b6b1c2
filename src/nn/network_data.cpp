#include "nn/network_data.h"

namespace flashgat {

NetworkData::NetworkData(std::shared_ptr<const Backend<float>> backend, Graph graph,
                         NodeFeatures features, EdgeValues edge_values,
                         std::optional<GraphSet> graphs)
    : backend_(std::move(backend)),
      graph_(std::move(graph)),
      features_(std::move(features)),
      edge_weights_(std::move(edge_values.weights)),
      edge_features_(std::move(edge_values.features)),
      graphs_(std::move(graphs)) {}

NetworkInput NetworkData::whole(size_t hops, std::span<const NodeId> targets) const {
  for (const NodeId node : targets) check_node(graph_, node);
  std::call_once(placed_, [&] {
    whole_block_ = backend_->place(graph_.block());
    whole_features_ = features_.place(*backend_);
  });
  return {std::vector(hops, whole_block_),
          whole_features_,
          {targets.begin(), targets.end()},
          whole_edge_weights_,
          whole_edge_features_};
}

NetworkInput NetworkData::around(size_t hops, std::span<const NodeId> targets) const {
  ReceptiveField field = receptive_field(graph_, targets, static_cast<int>(hops));
  if (field.input_nodes().empty()) return whole(hops, targets);
  NetworkInput input = {{},
                        features_.select(field.input_nodes()).place(*backend_),
                        std::move(field.target_rows),
                        whole_edge_weights_,
                        whole_edge_features_};
  for (size_t layer = 0; layer < hops; ++layer) {
    const bool same = layer > 0 && field.blocks[layer] == field.blocks[layer - 1];
    input.blocks.push_back(same ? input.blocks.back() : backend_->place(field.blocks[layer]));
  }
  return input;
}

NetworkInput NetworkData::of_graphs(size_t hops, std::span<const int32_t> targets) const {
  // Kernels work through all edge values that they are given, so a batch gets only its own.
  const bool has_values = edge_weights_.width() + edge_features_.width() > 0;
  const GraphSet::Batch batch = graphs().batch(targets, has_values);
  return {std::vector(hops, backend_->place(batch.edges)),
          features_.select(batch.edges->node_ids()).place(*backend_),
          all_rows(std::ssize(targets)),
          edge_weights_.place_edges(batch.edge_ids, *backend_),
          edge_features_.place_edges(batch.edge_ids, *backend_),
          backend_->place(batch.members)};
}

GraphParts NetworkData::parts(std::span<const int32_t> targets) const {
  constexpr int64_t kCachedNodes = 700;
  constexpr int64_t kFewestNodes = 64;
  constexpr int64_t kNodesThatFillAGpu = 1 << 20;
  const int64_t nodes = graphs().nodes_in(targets);
  if (!backend_->is_host()) return {graphs().runs(targets, 1 + nodes / kNodesThatFillAGpu)};
  int64_t tasks = std::clamp<int64_t>(nodes / kFewestNodes, 1, threads());
  if (std::ssize(targets) < tasks) tasks = 1;  // a few large graphs, whose steps are shared instead
  auto runs = graphs().runs(targets, tasks * (1 + nodes / (tasks * kCachedNodes)));
  tasks = std::min(tasks, std::ssize(runs));
  return {std::move(runs), static_cast<int>(tasks)};
}

}  // namespace flashgat
