#include "nn/network_data.h"

namespace flashgat {

NetworkInput NetworkData::whole(size_t layers, std::span<const NodeId> targets) const {
  std::call_once(placed_, [&] {
    whole_block_ = backend_->place(graph_.block());
    whole_features_ = features_.place(*backend_);
  });
  return {std::vector(layers, whole_block_), whole_features_, {targets.begin(), targets.end()}};
}

NetworkInput NetworkData::around(size_t layers, std::span<const NodeId> targets) const {
  ReceptiveField field = receptive_field(graph_, targets, static_cast<int>(layers));
  if (field.input_nodes().empty()) return whole(layers, targets);
  NetworkInput input = {
      {}, features_.select(field.input_nodes()).place(*backend_), std::move(field.target_rows)};
  for (size_t layer = 0; layer < layers; ++layer) {
    const bool same = layer > 0 && field.blocks[layer] == field.blocks[layer - 1];
    input.blocks.push_back(same ? input.blocks.back() : backend_->place(field.blocks[layer]));
  }
  return input;
}

}  // namespace flashgat
