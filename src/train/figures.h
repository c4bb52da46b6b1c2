#pragma once

#include "flashgat/train.h"

namespace flashgat {

/// From the raw logits of some labelled nodes. The constant guess is fitted to the training nodes.
std::vector<Figure> figures(const ModelSpec& spec, const Dataset& dataset,
                            std::span<const NodeId> nodes, const Matrix<float>& logits);

}  // namespace flashgat
