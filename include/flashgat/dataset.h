#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "flashgat/graph.h"

namespace flashgat {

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
  bool operator==(const Scaling&) const = default;
};

/// Labelled nodes, split three ways. Several graphs lie side by side in one, as `batch` puts them.
struct Dataset {
  std::string name;
  Graph graph;
  Features features;
  Labels labels;
  std::vector<std::string> class_names;  ///< Optional.

  std::vector<NodeId> train;
  std::vector<NodeId> validation;
  std::vector<NodeId> test;
  std::vector<int32_t> graph_of_node;  ///< Optional. Training can then take a few graphs a step.

  bool regression = false;
  Matrix<float> edge_weights;   ///< Optional: [edges, 1]. Edges that a model merges get their mean.
  Matrix<float> edge_features;  ///< Optional: [edges, D], likewise.
  std::vector<std::string> node_ids;  ///< Optional: what the user calls each node.
  std::string schema;                 ///< If it was made from tables: how, as JSON.

  Task task() const;
  int64_t feature_count() const;
  int64_t class_count() const;
  /// Throws if the parts do not fit each other, or if a node is in two splits.
  void check() const;
};

struct DataSource {
  /// Where named data sets are kept. If empty: $FLASHGAT_DATA, or else the user's cache folder.
  std::filesystem::path folder;
  /// Called while a file is downloaded, with its bytes so far and in all (0 if unknown).
  std::function<void(std::string_view file, int64_t done, int64_t total)> on_download;
};

/// Reads cora, citeseer, pubmed or ppi, downloading it if need be; makes the synthetic `demo`; or
/// reads a path: a folder of Planetoid or PPI files as DGL and PyG keep them, ppi.zip, or a
/// bundle of tables as Tables fits it with its defaults.
Dataset load_dataset(std::string_view name_or_path, const DataSource& source = {});

}  // namespace flashgat
