#pragma once

#include "predict/encode.h"
#include "train/examples.h"
#include "train/non_edges.h"

namespace flashgat {

/// What a model may see of a data set in training and scoring: all of it, but for held-out links.
/// Everything that follows from edges, such as degrees, must come from here.
class VisibleGraph {
 public:
  explicit VisibleGraph(const Dataset& dataset);
  RawGraph raw() const;

 private:
  const Dataset& dataset_;
  Graph graph_;
  EdgeValues values_;
};

/// Which pairs are drawn, and how.
struct PairDraw {
  const Adjacency& positives;  ///< Each in the row of its first node.
  const NonEdges& non_edges;
  NonEdges::Pool pool;
  RandomKey key;
};

/// The positives and about as many negatives, on the whole graph.
Examples link_examples(const ModelSpec& spec, const NetworkData& data, const PairDraw& draw);

/// The key of the negatives that some pairs are scored against, in training and ever after.
RandomKey key_of(const Graph& pairs);

/// Those negatives.
Graph negatives_for(const Graph& pairs, const NonEdges& non_edges);

/// For scoring the pairs that pairs_of gives. Empty if
/// there are none.
std::optional<Examples> link_examples(const ModelSpec& spec, const NetworkData& data,
                                      const Graph& pairs, const NonEdges& non_edges);

}  // namespace flashgat
