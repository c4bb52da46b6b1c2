// A data set's edges as unordered pairs of nodes.
#pragma once

#include "flashgat/dataset.h"

namespace flashgat {

/// An edge's ends in one order, whichever way it runs: by side, and then by number.
inline std::pair<NodeId, NodeId> ordered_pair(NodeId a, NodeId b, std::span<const uint8_t> sides) {
  const bool in_order = sides.empty() || sides[a] == sides[b] ? a < b : sides[a] < sides[b];
  return in_order ? std::pair(a, b) : std::pair(b, a);
}

enum class Use : uint8_t { none, train, validation, test };

/// For each edge, the last of the splits that has any edge between the same two nodes.
std::vector<Use> use_of_pairs(const Dataset& dataset);

/// The distinct pairs among some edges, without loops. Each pair's first node is its receiver.
Graph pairs_of(const Dataset& dataset, std::span<const int32_t> edges);

}  // namespace flashgat
