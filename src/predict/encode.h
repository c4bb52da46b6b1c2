#pragma once

#include "flashgat/model.h"
#include "nn/network_data.h"

namespace flashgat {

/// Checks a raw graph and its features against a model, and applies the model's encoding.
/// Features that are mostly zeros become sparse, and others dense.
NetworkData encode(const ModelSpec& spec, const Graph& graph, const Features& features,
                   Device device);

}  // namespace flashgat
