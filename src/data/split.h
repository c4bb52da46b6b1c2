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

/// A node's key is a hash of its id and a seed. In each class, those with the highest keys
/// validate, the next test, and the others train: these are the least keys of the first two. So a
/// node keeps its split whichever other rows a table has.
using Cuts = std::vector<std::array<uint64_t, 2>>;

struct Lottery {
  const Labels& labels;
  std::span<const std::string> ids;
  uint64_t seed;

  /// Gives each class the shares, and one node at least to training.
  Cuts fit(std::span<const NodeId> nodes, const std::array<double, 3>& shares) const;
  /// A class without cuts is for testing.
  Splits deal(std::span<const NodeId> nodes, const Cuts& cuts) const;
  /// Tells this set of nodes from any other.
  uint64_t fingerprint(std::span<const NodeId> nodes) const;

 private:
  uint64_t key(NodeId node) const;
  int32_t group(NodeId node) const;
};

/// From a column of words such as train, val and test. An empty cell is in no split.
Splits read_splits(const Column& column);
bool holds_splits(const Column& column);

}  // namespace flashgat
