#pragma once

#include "support/layer_case.h"

namespace flashgat::reference {

/// 0 or 1 / (1 − rate).
double dropout_factor(const Dropout& dropout, int64_t id, int64_t column);

/// The layer in float64, edge by edge as its definition reads, sharing no arithmetic with the
/// library. Returns the output, the attention and every gradient.
testing::Tensors run(const testing::LayerCase& given);

}  // namespace flashgat::reference
