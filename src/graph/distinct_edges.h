#pragma once

#include "flashgat/graph.h"

namespace flashgat {

/// k_hop(graph, 1), of the symmetrised graph if `both_directions`, in one step.
Graph neighbours_and_self(const Graph& graph, bool both_directions);

}  // namespace flashgat
