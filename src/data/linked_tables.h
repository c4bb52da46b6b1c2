#pragma once

#include "data/raw_tables.h"

namespace flashgat {

/// Tables whose rows have been matched by id, with the nodes in the order of their ids.
struct Tables::Linked {
  /// `schema` is a model's, or empty.
  static TableSettings settings_for(const TableSettings& given, const std::string& schema);
  /// With the names that the schema knows, which mark a header.
  static TableOptions reading_options(const TableSettings& settings, const std::string& schema);
  static Tables link(RawTables raw, TableSettings settings, std::string schema);

  TableSettings settings;
  TableOptions options;
  std::string schema;

  std::vector<std::string> ids;
  Table nodes;  ///< Without the ids.
  Graph graph;
  Table edges;  ///< Without the ends: a row for each of the graph's edges.

  std::optional<FeatureRows> features;     ///< A row for each node.
  std::vector<std::string> feature_names;  ///< Sorted, if its columns have any.
  std::vector<std::string> summary;

  std::vector<std::string> ends;  ///< As Schema has them.
  Level level = Level::node;
  std::vector<std::string> graph_ids;  ///< In their order.
  Table graphs;                        ///< Without the ids.
  std::vector<int32_t> graph_of_node;
  std::vector<uint8_t> side_of_node;

  /// The table with a row for each example.
  const Table& examples() const {
    return level == Level::node ? nodes : level == Level::graph ? graphs : edges;
  }
};

}  // namespace flashgat
