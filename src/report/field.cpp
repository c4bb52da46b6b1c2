#include "report/field.h"

#include <numeric>

#include "device/device.h"

namespace flashgat {
namespace {

std::vector<NodeId> senders_of(const Block& block) {
  if (block.node_ids().empty()) return all_rows(block.sender_count());
  return {block.node_ids().begin(), block.node_ids().end()};
}

std::vector<LayerOptions> allowing_no_edges(std::span<const LayerOptions> layers) {
  std::vector<LayerOptions> copy(layers.begin(), layers.end());
  for (LayerOptions& layer : copy) layer.allow_zero_in_degree = true;
  return copy;
}

}  // namespace

Field::Field(const Predictor::Prepared& prepared,
             std::span<const std::shared_ptr<const Block>> blocks,
             std::span<const LayerOptions> layers)
    : prepared_(prepared),
      layers_(allowing_no_edges(layers)),
      nodes_(senders_of(*blocks.front())),
      edges_(blocks.front()->by_receiver()),
      features_(prepared.data.features().select(nodes_)),
      pass_(cpu_backend<float>(), layers_, prepared.spec().pooling) {
  input_.edge_weights =
      prepared.data.edge_weights().place_edges(edges_.values, cpu_backend<float>());
  input_.edge_features =
      prepared.data.edge_features().place_edges(edges_.values, cpu_backend<float>());
  input_.features = features_.place(cpu_backend<float>());
  std::iota(edges_.values.begin(), edges_.values.end(), 0);
  for (const auto& block : blocks)
    sizes_.emplace_back(block->receiver_count(), block->sender_count());
  input_.blocks = blocks_of(edges_);
}

Field Field::of_nodes(const Predictor::Prepared& prepared, std::span<const NodeId> nodes) {
  ReceptiveField cut = receptive_field(prepared.data.graph(), nodes,
                                       static_cast<int>(hops_of(prepared.spec().layers)));
  Field field(prepared, cut.blocks, prepared.node_layers());
  field.targets_ = std::move(cut.target_rows);
  return field;
}

Field Field::of_graph(const Predictor::Prepared& prepared, int32_t graph) {
  const GraphSet::Batch batch = prepared.data.graphs().batch({&graph, 1}, false);
  Field field(prepared, std::vector(hops_of(prepared.spec().layers), batch.edges),
              prepared.spec().layers);
  field.input_.members = batch.members;
  field.targets_ = all_rows(std::ssize(field.nodes_));
  return field;
}

std::vector<std::shared_ptr<const PlacedBlock>> Field::blocks_of(const Adjacency& edges) const {
  std::vector<std::shared_ptr<const PlacedBlock>> blocks;
  for (size_t hop = 0; hop < sizes_.size(); ++hop) {
    if (hop > 0 && sizes_[hop] == sizes_[hop - 1]) {
      blocks.push_back(blocks.back());
      continue;
    }
    const auto [rows, cols] = sizes_[hop];
    const auto first = [](const auto& all, int64_t count) {
      return std::decay_t<decltype(all)>(all.begin(), all.begin() + count);
    };
    Adjacency own = {cols, first(edges.offsets, rows + 1),
                     first(edges.indices, edges.offsets[rows]),
                     first(edges.values, edges.offsets[rows])};
    blocks.push_back(
        std::make_shared<Block>(std::move(own), std::vector<NodeId>(), edges_.entries()));
  }
  return blocks;
}

std::vector<float> Field::run(const NetworkInput& input, const AttentionWatcher& watcher) {
  const Weights<float>& weights = prepared_.model.weights();
  const ConstView<float> output =
      pass_.forward({weights, weights.values().data()}, input, {}, watcher);
  const float* row = output.row(input.members ? 0 : targets_.front());
  return {row, row + output.cols};
}

std::vector<float> Field::run_without(NodeId sender, NodeId receiver) {
  const ModelSpec& spec = prepared_.spec();
  const bool both_ways = !spec.encoding.directed;
  NetworkInput input = input_;
  input.blocks = blocks_of(filtered(edges_, [&](NodeId to, NodeId from) {
    return (from != sender || to != receiver) && (!both_ways || from != receiver || to != sender);
  }));
  if (const std::optional<Scaling>& scaling = spec.encoding.log_degree) {
    const auto column = static_cast<int32_t>(
        features_.width() - added_columns(spec.encoding, spec.task, spec.logit_count()));
    const int64_t removed = std::ranges::count(row_indices(edges_, receiver), sender);
    const auto lowered = [&](const NodeFeatures& features, NodeId row) {
      return features.with(row, column,
                           static_cast<float>(scaling->standardise(
                               log_degree(prepared_.data.graph(), nodes_[row], removed))));
    };
    const NodeFeatures one_end = lowered(features_, receiver);
    input.features = (both_ways ? lowered(one_end, sender) : one_end).place(cpu_backend<float>());
  }
  return run(input, {});
}

}  // namespace flashgat
