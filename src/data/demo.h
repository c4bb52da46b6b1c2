#pragma once

#include "flashgat/dataset.h"

namespace flashgat {

/// A synthetic citation graph, the same every time. A paper's few words hint at its topic, and it
/// mostly cites papers on that topic, so its neighbours tell much that its own words do not.
Dataset synthetic_citations();

}  // namespace flashgat
