#pragma once

#include "predict/prepared.h"

namespace flashgat {

constexpr int64_t kMostShownEdges = 30;    ///< Into one node.
constexpr int64_t kMostShownNodes = 700;   ///< Of a graph. Larger ones are left out.
constexpr int64_t kDescriptionBytes = 85;  ///< Of an example's prediction, label and place.

int64_t total_heads(const ModelSpec& spec);

/// The nodes or graphs to explore, the most wanted first: `first`, and then all others or as many
/// as may fit in `bytes`. Graphs come at random, and nodes in random clumps that can be walked in.
std::vector<int32_t> explorer_sample(const Predictor::Prepared& prepared,
                                     std::span<const int32_t> first, int64_t bytes);

}  // namespace flashgat
