#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "flashgat/dataset.h"
#include "flashgat/device.h"
#include "flashgat/parameters.h"
#include "flashgat/pooling.h"

namespace flashgat {

/// What a model is judged by. `usual` is accuracy, micro-F1 or the mean absolute error, by the
/// task.
enum class Metric { usual, roc_auc };

/// What a node attends to.
enum class Neighbours {
  within_hops,     ///< Itself and each node within `hops` edges, once each.
  given_and_self,  ///< Its edges, repeated ones too, with exactly one loop: what PyG does.
  given,           ///< Its edges and nothing else: what DGL does.
};

/// How a raw graph and its features become a model's input.
struct Encoding {
  bool directed = false;  ///< If false, every edge counts once in each direction.
  Neighbours neighbours = Neighbours::within_hops;
  int hops = 1;
  bool normalise_features = false;  ///< Divide each row by the sum of its absolute values.
  bool edge_weights = false;        ///< They multiply attention. A loop that is added gets 1.

  // These add columns to the features, in this order.
  std::optional<Scaling> log_degree;  ///< The logarithm of the number of edges that enter a node.
  bool label_input = false;  ///< A node's label where it is given, and for a row of labels a 1 too.
  /// For each side, the ids of the nodes that have a column of their own, and so an embedding.
  std::array<std::vector<std::string>, 2> id_input;

  bool bipartite = false;  ///< For links: the data must give each node a side.

  bool operator==(const Encoding&) const = default;
};

struct ModelSpec {
  std::vector<LayerOptions> layers;
  Encoding encoding;
  Task task = Task::classes;
  std::vector<std::string> class_names;  ///< One for each logit. Numbers if left empty.
  Metric metric = Metric::usual;
  std::vector<Scaling> targets;  ///< For a regression, one for each logit.
  std::string schema;            ///< If it was trained on tables: how to read others, as JSON.

  /// For graphs, the last layer is linear and reads the pooled rows. For links, it gives the nodes'
  /// rows, from which a pair's logit follows.
  Level level = Level::node;
  GraphPooling pooling;

  int logit_count() const { return level == Level::link ? 1 : layers.back().output_width(); }
  bool operator==(const ModelSpec&) const = default;
};

/// How a model's training went.
struct LearningCurves {
  Matrix<float> epochs;  ///< [epochs, 3]: training loss, validation loss and score, or NaN.
  int kept_epoch = -1;
};

/// A stack of layers, one at least with attention, and its weights. It is tied to no graph.
class Model {
 public:
  /// An untrained model.
  explicit Model(ModelSpec spec, uint64_t seed = 0);

  static Model load(const std::filesystem::path& path);
  /// Writes one safetensors file. If that fails, any old file at `path` stays whole.
  void save(const std::filesystem::path& path) const;

  const ModelSpec& spec() const { return spec_; }
  Weights<float>& weights() { return weights_; }
  const Weights<float>& weights() const { return weights_; }
  /// Empty unless flashgat trained it.
  LearningCurves& curves() { return curves_; }
  const LearningCurves& curves() const { return curves_; }

 private:
  ModelSpec spec_;
  Weights<float> weights_;
  LearningCurves curves_;
};

struct Link {
  NodeId node = 0;
  NodeId neighbour = 0;
  float logit = 0;
};

/// A copy of a model with a graph that has been prepared for it once. Its calls may run in several
/// threads at a time; on a GPU they take turns.
///
/// For a model of graphs, rows and `nodes` stand for graphs: those of a data set's graph_of_node,
/// or else the one that is given. For a model of links, every edge counts as known.
class Predictor {
 public:
  Predictor(const Model& model, const Graph& graph, const Features& features, Device device = {});
  /// With edge values too. A model that takes labels as input is given all that `dataset` has.
  Predictor(const Model& model, const Dataset& dataset, Device device = {});

  /// [nodes, classes]; for a regression, the predicted numbers in the targets' own units.
  Matrix<float> logits() const;
  /// The rows of the given nodes alone. Only their receptive field is computed.
  Matrix<float> logits(std::span<const NodeId> nodes) const;

  /// What the last layer reads, for all nodes or for some. A model of one layer has none.
  /// For links, they are the rows whose products, plus a constant, are the logits.
  Matrix<float> embeddings() const;
  Matrix<float> embeddings(std::span<const NodeId> nodes) const;

  /// Always of nodes: for a model of graphs, the rows that are pooled.
  Matrix<float> node_embeddings() const;

  /// For a model of links: the logit of each pair, in either order.
  std::vector<float> link_logits(std::span<const NodeId> nodes,
                                 std::span<const NodeId> others) const;
  /// For each node in turn, the likeliest `count` that it has no edge to or from, best first.
  std::vector<Link> top_links(int count, std::span<const NodeId> nodes) const;

  /// The edges that the layers run on, as the model's encoding makes them.
  const Graph& graph() const;
  /// For each layer with attention, [edges of graph(), heads].
  std::vector<Matrix<float>> attention() const;

  struct Prepared;
  explicit Predictor(std::shared_ptr<const Prepared> prepared) : prepared_(std::move(prepared)) {}
  const Prepared& prepared() const { return *prepared_; }

 private:
  std::shared_ptr<const Prepared> prepared_;
};

/// A regression's numbers stay as they are.
Matrix<float> probabilities(Task task, Matrix<float> logits);

/// The classes that one row of logits stands for: the largest, or all above 0 for multi-label.
std::vector<int> predicted_classes(Task task, std::span<const float> logits);

}  // namespace flashgat
