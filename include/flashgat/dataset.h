#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "flashgat/graph.h"

namespace flashgat {

/// A class for each node, negative if missing; or a 0 or 1 for each node and label, NaN if missing.
using Labels = std::variant<std::vector<int32_t>, Matrix<float>>;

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
/// reads a path: a folder of Planetoid or PPI files as DGL and PyG keep them, or ppi.zip.
Dataset load_dataset(std::string_view name_or_path, const DataSource& source = {});

}  // namespace flashgat
