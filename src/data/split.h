#pragma once

#include <array>
#include <span>

#include "flashgat/dataset.h"

namespace flashgat {

struct Column;

/// Training, validation and test examples, each in their order.
using Splits = std::array<std::vector<int32_t>, 3>;
void set_splits(Dataset& dataset, Splits splits);

/// "nodes", "graphs" or "edges"
const char* examples_name(Level level);

/// Those of `nodes` that have a label.
std::vector<NodeId> labelled(const Labels& labels, std::span<const NodeId> nodes);

/// The nodes or graphs that have a label, or the edges that are no loops: of some, or of all.
std::vector<int32_t> usable_examples(const Dataset& dataset, std::span<const int32_t> examples);
std::vector<int32_t> usable_examples(const Dataset& dataset);

/// The training nodes, those of the training graphs, or for links all.
std::vector<NodeId> training_nodes(const Dataset& dataset);

/// An example's key is a hash of its id and a seed. In each class, those with the highest keys
/// validate, the next test, and the others train. So an example keeps its split whichever other
/// rows a table has.
struct SplitRule {
  std::string column;  ///< If empty, the examples are dealt by the cuts.
  uint64_t seed = 0;
  /// For each class, the least keys for validation and for testing. Beside a column, they deal its
  /// training rows if it gives none for validation.
  std::vector<std::array<uint64_t, 2>> cuts;
  std::vector<uint64_t> turns;  ///< In cross-validation, what is taken off each class's keys first.
  uint64_t fingerprint = 0;     ///< Of the examples that were dealt.
};

class Lottery {
 public:
  Lottery(const Dataset& dataset, uint64_t seed);

  /// Sets the cuts, turns and fingerprint. Gives each class the shares, and one example at least to
  /// training.
  void fit(std::span<const int32_t> examples, const SplitOptions& options, SplitRule& rule) const;
  /// A class without cuts is for testing.
  Splits deal(std::span<const int32_t> examples, const SplitRule& rule) const;
  /// Tells this set of examples from any other.
  uint64_t fingerprint(std::span<const int32_t> examples) const;

 private:
  uint64_t key(int32_t example) const;
  int32_t group(int32_t example) const;

  const Dataset& dataset_;
  std::vector<uint64_t> hashes_;  // of the graphs' ids, or else of the nodes'
};

/// From a column of words such as train, val and test. An empty cell is in no split.
Splits read_splits(const Column& column);
bool holds_splits(const Column& column);

}  // namespace flashgat
