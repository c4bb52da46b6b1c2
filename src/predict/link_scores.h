#pragma once

#include "flashgat/model.h"
#include "nn/network.h"

namespace flashgat {

/// The nodes on one side of a graph: all of them if it has no sides.
std::vector<NodeId> nodes_on_side(int64_t nodes, std::span<const uint8_t> side_of_node, int side);

/// A link model's embeddings on the host, from which any pair's logit follows.
class LinkScores {
 public:
  LinkScores(const Model& model, const NetworkData& data);

  const Matrix<float>& embeddings() const { return embeddings_; }

  /// For each edge of `pairs`, which is a graph on the same nodes.
  std::vector<float> logits(const Graph& pairs) const;

  /// As Predictor::top_links. `known` has each edge in both directions.
  std::vector<Link> top(int count, std::span<const NodeId> nodes, const Graph& known,
                        std::span<const uint8_t> side_of_node) const;

 private:
  Matrix<float> embeddings_;
  float bias_;
};

}  // namespace flashgat
