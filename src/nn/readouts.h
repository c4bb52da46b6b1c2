// The steps that turn the rows of nodes into predictions for graphs or for pairs of nodes. Each
// keeps what its backward pass needs.
#pragma once

#include "ops/backend.h"

namespace flashgat {

class GraphReadout {
 public:
  GraphReadout(const Backend<float>& backend, GraphPooling pooling)
      : backend_(backend), pooling_(std::move(pooling)) {}

  /// [graphs, kinds × width]. `members` is as Pool has it, and `vector` is attention's.
  ConstView<float> forward(const PlacedBlock& members, ConstView<float> nodes,
                           ConstView<float> vector, bool for_backward);
  /// Returns the gradient of the nodes' rows.
  ConstView<float> backward(ConstView<float> upstream, MatrixView<float> grad_vector);

  ConstView<float> pooled() const { return pooled_; }

 private:
  ConstView<float> nodes() const { return attention_.senders; }
  Pool<float> step(Pooling kind) const;

  const Backend<float>& backend_;
  GraphPooling pooling_;
  Array<float> pooled_;
  Array<float> grad_nodes_;

  // Attention over a graph is GAT's, from its nodes to one receiver that has no score of its own.
  Attention<float> attention_;
  AttentionRecord<float> record_;
  AttentionScratch<float> scratch_;
  Array<float> zeros_;
  Array<float> attended_;
};

/// With z a node's row less the mean row, a pair's logit is z·z' + m·(z + z') + b. The second term
/// is each node's own popularity, which a product of centred rows cannot express. The parameter is
/// m and then b. It is computed as (z + m)·(z' + m) + b − m·m, so one product serves.
class LinkReadout {
 public:
  explicit LinkReadout(const Backend<float>& backend) : backend_(backend) {}

  /// Turns the rows into z + m, and returns the products that give the logits, but for their pairs.
  PairProducts<float> embed(MatrixView<float> nodes, ConstView<float> parameter);

  /// [pairs, 1]. It changes `nodes` as `embed` does.
  ConstView<float> forward(const PlacedBlock& pairs, MatrixView<float> nodes,
                           ConstView<float> parameter);
  /// Returns the gradient of the nodes' rows.
  ConstView<float> backward(ConstView<float> upstream, MatrixView<float> grad_parameter);

 private:
  const Backend<float>& backend_;
  PairProducts<float> step_;
  ConstView<float> shift_;
  Array<float> row_;
  Array<float> bias_;
  Array<float> scalar_;
  Array<float> logits_;
  Array<float> grad_nodes_;
};

}  // namespace flashgat
