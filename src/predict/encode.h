#pragma once

#include "flashgat/model.h"
#include "nn/network_data.h"

namespace flashgat {

/// What a model is run on, before its encoding.
struct RawGraph {
  const Graph& graph;
  const Features& features;
  ConstView<float> edge_weights;
  ConstView<float> edge_features;
  std::span<const int32_t> graph_of_node;  ///< Optional, as are the next two.
  std::span<const std::string> node_ids;
  std::span<const uint8_t> side_of_node;

  static RawGraph of(const Dataset& data) {
    return {data.graph,         data.features, data.edge_weights, data.edge_features,
            data.graph_of_node, data.node_ids, data.side_of_node};
  }

  std::string id(NodeId node) const {
    return node_ids.empty() ? std::to_string(node) : node_ids[node];
  }
  int side(NodeId node) const { return side_of_node.empty() ? 0 : side_of_node[node]; }
  /// Throws unless the optional parts have an entry for each node.
  void check() const;
};

/// The edges that a model's layers run on.
Graph encode_edges(const Encoding& encoding, const Graph& given);

/// Of the graph that encode_edges gives.
double log_degree(const Graph& encoded, NodeId node, int64_t edges_removed = 0);

/// How many columns a model's encoding adds to the features, for so many logits.
int64_t added_columns(const Encoding& encoding, Task task, int64_t logits);

/// Checks a raw graph against a model, and applies the model's encoding. Features that are mostly
/// zeros become sparse, and others dense. `edges` is encode_edges' graph. A model that takes labels
/// as input is given `shown`, from label_columns, or else has no such columns yet.
NetworkData encode(const ModelSpec& spec, const RawGraph& raw, const Graph& edges, Device device,
                   const Csr<float>* shown = nullptr);

/// The input columns that tell a model the labels of some nodes.
Csr<float> label_columns(const ModelSpec& spec, const Labels& labels, int64_t nodes,
                         std::span<const NodeId> shown);

}  // namespace flashgat
