#pragma once

#include "predict/encode.h"
#include "predict/link_scores.h"

namespace flashgat {

struct Predictor::Prepared {
  /// A model that takes labels as input is given those of `labelled`.
  Prepared(const Model& model, const RawGraph& raw, const Dataset* labelled, Device device);

  const ModelSpec& spec() const { return model.spec(); }
  PlacedWeights<const float> placed_weights() const { return {model.weights(), weights.get()}; }
  /// The layers that work on nodes.
  std::span<const LayerOptions> node_layers() const {
    return std::span(spec().layers)
        .first(spec().layers.size() - (spec().level == Level::graph ? 1 : 0));
  }

  /// The node itself, or those of a graph. It may borrow its argument.
  std::span<const NodeId> nodes_of(const int32_t& example) const {
    return spec().level == Level::graph ? data.graphs().nodes_of(example) : std::span(&example, 1);
  }

  /// Calls see(layer with attention, [edges, heads] on the host) for one after another.
  void watch_attention(bool before_edge_weights,
                       const std::function<void(size_t, ConstView<float>)>& see) const;

  // For links. Each is made on first use.
  const LinkScores& links() const;
  const Graph& known_links() const;

  Model model;
  NetworkData data;
  std::shared_ptr<const float> weights = data.backend().share<float>(model.weights().values());
  std::vector<uint8_t> side_of_node;

 private:
  Graph given_;
  mutable std::once_flag embedded_;
  mutable std::unique_ptr<LinkScores> links_;
  mutable std::once_flag symmetrised_;
  mutable Graph known_;
};

}  // namespace flashgat
