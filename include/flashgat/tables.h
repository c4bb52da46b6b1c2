#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "flashgat/dataset.h"

namespace flashgat {

/// Each may be compressed or a pipe, and "-" is standard input.
struct TableFiles {
  std::filesystem::path edges;
  std::filesystem::path nodes;     ///< Optional.
  std::filesystem::path features;  ///< Optional.
  /// In place of the three: an npz file; a LINQS archive, folder or .content file; a TU archive or
  /// folder; or an OGB folder.
  std::filesystem::path bundle;

  std::filesystem::path graphs;    ///< Optional: a row for each graph, with its targets.
  std::filesystem::path to_nodes;  ///< Optional: for a bipartite graph, where its edges end.
};

/// Whether a path names what TableFiles::bundle takes.
bool is_table_bundle(const std::filesystem::path& path);

/// Options by the names of their flags, with values as text: {"target", "churned"}.
using TableSettings = std::map<std::string, std::string>;

struct TableOption {
  std::string name;
  std::string values;
  std::string help;
  bool is_switch = false;
};
std::vector<TableOption> table_options();

/// A data set, with what was understood on the way to it.
struct EncodedTables {
  Dataset dataset;
  std::vector<std::string> summary;            ///< Lines for a user to read.
  std::map<std::string, std::string> columns;  ///< The role of each node column.
};

/// Whether the target column is read for a model that is already trained. With the last two, the
/// examples are split too.
enum class TargetUse { ignored, if_present, required, split_if_present };

/// A user's edge and node tables, read and linked. Nodes are put in the order of their ids, so the
/// order of rows and columns changes nothing.
class Tables {
 public:
  /// `schema` is that of a model, whose settings then serve where `settings` has none.
  Tables(const TableFiles& files, const TableSettings& settings, const std::string& schema = "");
  /// The edges and features of a data set, as tables whose ids are the nodes' numbers.
  static Tables of(const Dataset& dataset, const TableSettings& settings,
                   const std::string& schema = "");

  /// Splits the labelled nodes or graphs, or the edges, and fits the columns' encoding to the
  /// training rows. `seed` serves unless the settings have a split-seed. A fold overrides a column
  /// of splits.
  EncodedTables fit(uint64_t seed = 0, Fold fold = {}) const;

  /// Encodes and splits as the schema says.
  EncodedTables apply(TargetUse target) const;

  struct Linked;
  explicit Tables(std::shared_ptr<const Linked> linked) : linked_(std::move(linked)) {}

 private:
  std::shared_ptr<const Linked> linked_;
};

}  // namespace flashgat
