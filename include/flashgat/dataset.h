#pragma once

#include <array>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "flashgat/graph.h"

namespace flashgat {

/// What a model makes predictions for. Below, what is said of nodes holds for graphs too.
enum class Level { node, graph, link };

enum class Task {
  classes,      ///< A node has one class: the softmax of its logits.
  multi_label,  ///< A node has any number of labels: the sigmoid of each logit.
  regression,   ///< A node has one or more numbers.
};

/// A class for each node, negative if missing; or a row for each node, NaN where missing, of 0 and
/// 1 for several labels or of any numbers for regression.
using Labels = std::variant<std::vector<int32_t>, Matrix<float>>;

/// Stands for a class that the model does not have. It counts as an error, but not in the loss.
constexpr int32_t kUnseenClass = INT32_MIN;

/// A number is given to a model, or taken from it, as (number − mean) / deviation.
struct Scaling {
  double mean = 0;
  double deviation = 1;

  double standardise(double number) const { return (number - mean) / deviation; }
  double restore(double standard) const { return standard * deviation + mean; }
  bool operator==(const Scaling&) const = default;
};

/// Examples, split three ways. Several graphs lie side by side in one, as `batch` puts them.
///
/// By the level, the splits hold the numbers of nodes, of graphs or of edges, and the labels are
/// those of the nodes, those of the graphs, or not used. Edges between the same two nodes must not
/// be in different splits, and a model in training sees none that joins a held-out pair.
struct Dataset {
  std::string name;
  Graph graph;
  Features features;
  Labels labels;
  std::vector<std::string> class_names;  ///< Optional.

  std::vector<NodeId> train;
  std::vector<NodeId> validation;
  std::vector<NodeId> test;
  std::vector<int32_t> graph_of_node;  ///< From 0. For nodes it is optional, and lets training take
                                       ///< a few graphs a step.

  bool regression = false;
  Matrix<float> edge_weights;   ///< Optional: [edges, 1]. Edges that a model merges get their mean.
  Matrix<float> edge_features;  ///< Optional: [edges, D], likewise.
  std::vector<std::string> node_ids;  ///< Optional: what the user calls each node.
  std::string schema;                 ///< If it was made from tables: how, as JSON.

  Level level = Level::node;
  std::vector<std::string> graph_ids;  ///< Optional: what the user calls each graph.
  /// Optional, for links: 0 or 1 for each node. Only pairs from different sides can be linked.
  std::vector<uint8_t> side_of_node;

  Task task() const;
  int64_t example_count() const;  ///< The nodes, graphs or edges.
  int64_t feature_count() const;
  int64_t class_count() const;
  /// Throws if the parts do not fit each other, or if a node is in two splits.
  void check() const;
};

/// One round of cross-validation. Each example is a test example in one of the `count` rounds.
struct Fold {
  int index = 0;
  int count = 0;  ///< 0 is no cross-validation.
};

struct SplitOptions {
  uint64_t seed = 0;
  Fold fold;  ///< If given, it takes the place of the test share.
  /// For training, validation and test: 60/20/20 of nodes, 80/10/10 of graphs, 85/5/10 of links.
  std::optional<std::array<double, 3>> shares;
};

/// Deals the labelled examples anew, within each class. Edges are dealt by their unordered pairs.
void deal_splits(Dataset& dataset, const SplitOptions& options = {});

/// A data set for link prediction, dealt with seed 0. Without features, nodes get learned ones.
/// If `bipartite`, its nodes are the graph's senders and then its receivers.
Dataset link_dataset(const Graph& graph, Features features = {}, bool bipartite = false);

struct DataSource {
  /// Where named data sets are kept. If empty: $FLASHGAT_DATA, or else the user's cache folder.
  std::filesystem::path folder;
  /// Called while a file is downloaded, with its bytes so far and in all (0 if unknown).
  std::function<void(std::string_view file, int64_t done, int64_t total)> on_download;
};

/// Whether load_dataset takes this for a name rather than a path.
bool is_named_dataset(std::string_view name);

/// Reads cora, citeseer, pubmed or ppi, downloading it if need be; makes the synthetic `demo`; or
/// reads a path: a folder of Planetoid or PPI files as DGL and PyG keep them, ppi.zip, or a
/// bundle of tables as Tables fits it with its defaults.
Dataset load_dataset(std::string_view name_or_path, const DataSource& source = {});

}  // namespace flashgat
