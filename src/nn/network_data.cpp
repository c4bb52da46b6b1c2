#include "nn/network_data.h"

namespace flashgat {

NetworkData::NetworkData(std::shared_ptr<const Backend<float>> backend, Graph graph,
                         NodeFeatures features, EdgeValues edge_values)
    : backend_(std::move(backend)),
      graph_(std::move(graph)),
      features_(std::move(features)),
      edge_weights_(NodeFeatures(std::move(edge_values.weights)).place(*backend_)),
      edge_features_(NodeFeatures(std::move(edge_values.features)).place(*backend_)) {}

NetworkInput NetworkData::whole(size_t hops, std::span<const NodeId> targets) const {
  for (const NodeId node : targets) check_node(graph_, node);
  std::call_once(placed_, [&] {
    whole_block_ = backend_->place(graph_.block());
    whole_features_ = features_.place(*backend_);
  });
  return {std::vector(hops, whole_block_),
          whole_features_,
          {targets.begin(), targets.end()},
          edge_weights_.rows.dense,
          edge_features_.rows.dense};
}

NetworkInput NetworkData::around(size_t hops, std::span<const NodeId> targets) const {
  ReceptiveField field = receptive_field(graph_, targets, static_cast<int>(hops));
  if (field.input_nodes().empty()) return whole(hops, targets);
  NetworkInput input = {{},
                        features_.select(field.input_nodes()).place(*backend_),
                        std::move(field.target_rows),
                        edge_weights_.rows.dense,
                        edge_features_.rows.dense};
  for (size_t layer = 0; layer < hops; ++layer) {
    const bool same = layer > 0 && field.blocks[layer] == field.blocks[layer - 1];
    input.blocks.push_back(same ? input.blocks.back() : backend_->place(field.blocks[layer]));
  }
  return input;
}

}  // namespace flashgat
