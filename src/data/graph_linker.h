#pragma once

#include "data/distinct.h"
#include "data/linked_tables.h"

namespace flashgat {

/// The part of linking tables that says which graph each node is in.
class GraphLinker {
 public:
  /// Takes the columns of graph ids out of the tables.
  GraphLinker(RawTables& raw, const TableOptions& options);

  /// If the edges name their graph, ids need only differ within one. They then become GRAPH/ID.
  bool has_local_ids() const { return local_ids_; }
  void qualify_nodes(Column& ids) const { qualify(ids, of_nodes_); }
  void qualify_ends(Column& ids) const { qualify(ids, of_edges_); }
  void qualify_features(Column& ids) const { qualify(ids, of_features_); }

  /// `rows` has each node's row in the node table, and `nodes` the node of each row of `ends`.
  void place(std::span<const int32_t> rows, const std::array<Column, 2>& ends,
             std::span<const Distinct> nodes, Tables::Linked& out) &&;

 private:
  void qualify(Column& ids, const std::optional<Column>& graphs) const;

  std::optional<Table> graphs_;
  std::optional<Column> listed_;
  std::optional<Column> of_nodes_;
  std::optional<Column> of_edges_;
  std::optional<Column> of_features_;
  bool local_ids_ = false;
};

}  // namespace flashgat
