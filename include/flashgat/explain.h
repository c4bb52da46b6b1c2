#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "flashgat/train.h"

namespace flashgat {

/// What one edge does for a prediction.
struct Influence {
  NodeId sender = 0;
  NodeId receiver = 0;
  std::vector<float> attention;  ///< In each layer, as a mean over the heads.
  float rollout = 0;             ///< The sender's share.
  /// Of Explanation::value, when the model is run again without this edge. Empty if not tried.
  std::optional<float> change;
};

/// A node's share of the attention, followed through all layers. A layer with a residual passes
/// half of a node's share straight on (Abnar and Zuidema, 2020).
struct Rollout {
  NodeId node = 0;
  float share = 0;
};

struct Explanation {
  int output = 0;  ///< The likeliest class or label, or a regression's first target.
  /// Its probability, or the number. For links it is 0, and a change is the distance that the
  /// node's embedding moves, over the embedding's length.
  float value = 0;
  /// Those into a node or within a graph, without loops, the most influential first: by the change
  /// in log-odds, which still shows where a probability is all but 1.
  std::vector<Influence> edges;
  std::vector<Rollout> rollout;  ///< Largest first. The shares sum to 1.
};

/// The edges are those that the model attends over, so with several hops they are pairs within
/// reach. For a node, or for a graph if the model is of graphs. Only its receptive field is run, on
/// the CPU. If trying every edge would take more than some seconds, those with most rollout are
/// tried.
Explanation explain(const Predictor& predictor, int32_t example);

/// The entropy of a receiver's attention over that of uniform attention: 1 if a head treats all
/// edges alike, and 0 if it picks one. Receivers with one edge are left out.
struct HeadEntropy {
  double mean = 0;  ///< NaN if there are no others.
  std::array<int64_t, 20> histogram = {};
};
using Entropies = std::vector<std::vector<HeadEntropy>>;  ///< By layer, and then by head.

Entropies attention_entropy(const Predictor& predictor);

struct AttentionChoice {
  std::vector<int32_t>
      examples;  ///< The nodes, or the graphs, whose incoming edges are wanted. All if empty.
  int top = 0;   ///< Above 0, only so many edges for each receiver, layer and head.
};

/// Gives `write` the text of source,target,layer,head,attention piece by piece. A model with edge
/// weights has them in one more column, and a bipartite one the target's side. `ids` may be empty.
/// Returns the chosen receivers' entropies.
Entropies write_attention(const Predictor& predictor, std::span<const std::string> ids,
                          const AttentionChoice& choice,
                          const std::function<void(std::string_view)>& write);

struct PageOptions {
  std::string title;
  std::vector<std::string> summary;  ///< Lines on the data, such as those of EncodedTables.
  std::vector<Figure> figures;       ///< On the test split. Computed if empty.
  std::vector<int32_t> examples;     ///< Nodes or graphs that the explorer must have.
  Device device;
  std::string note;  ///< To stand beside the figures.
};

/// One HTML page of under 10 MB that needs no other file. It shows the model as `evaluate` runs it.
std::string report_page(const Model& model, const Dataset& dataset,
                        const PageOptions& options = {});

}  // namespace flashgat
