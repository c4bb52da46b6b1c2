#pragma once

#include <array>
#include <span>

#include "flashgat/dataset.h"

namespace flashgat {

struct Column;

/// Training, validation and test nodes, each in their order.
using Splits = std::array<std::vector<NodeId>, 3>;

/// Those of `nodes` that have a label.
std::vector<NodeId> labelled(const Labels& labels, std::span<const NodeId> nodes);

/// Deals each class by the shares, and one node at least to training. A node's place in its class
/// follows from its id and the seed alone.
Splits deal(std::span<const NodeId> nodes, const Labels& labels, std::span<const std::string> ids,
            const std::array<double, 3>& shares, uint64_t seed);

/// From a column of words such as train, val and test. An empty cell is in no split.
Splits read_splits(const Column& column);
bool holds_splits(const Column& column);

}  // namespace flashgat
