#pragma once

#include "flashgat/explain.h"
#include "graph/block.h"

namespace flashgat {

/// Of one layer, over some rows of `edges`, or all if none is given. `attention` is by edge id.
std::vector<HeadEntropy> layer_entropy(const Adjacency& edges, ConstView<float> attention,
                                       std::span<const NodeId> rows = {});

}  // namespace flashgat
