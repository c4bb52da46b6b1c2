#pragma once

#include "flashgat/graph.h"

namespace flashgat::bench {

/// The least that any attention layer must do, forward and backward: three matrix products, and
/// two sweeps over the edges that only gather and add rows.
class Floor {
 public:
  /// `width` must be a multiple of 64.
  Floor(Graph graph, ConstView<float> features, int64_t width);
  void run();

 private:
  Graph graph_;
  ConstView<float> features_;
  Matrix<float> weight_, projected_, sums_, grad_projected_, grad_weight_, grad_features_;
};

}  // namespace flashgat::bench
