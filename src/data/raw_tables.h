// Every input format, brought to one form.
#pragma once

#include <variant>

#include "data/table_options.h"

namespace flashgat {

/// Rows of numbers. If the ids are 0 to N − 1 or 1 to N, row i is the i-th of them, and otherwise
/// it goes with the node table's row i.
struct FeatureRows {
  std::string name;
  Csr<float> values;
  bool follows_table = false;  ///< Whatever the ids are.
};

struct RawTables {
  Table edges;
  bool mirrored = false;  ///< Each edge stands for its reverse too.
  std::optional<Table> nodes;
  /// A table is joined to the nodes, unless it holds (node, feature, value) rows.
  std::variant<std::monostate, Table, FeatureRows> features;
  TableSettings implied;  ///< What the format says of its columns.
  std::optional<Table> graphs;
  std::optional<Table> to_nodes;
};

/// Leaves out the parts whose paths are empty.
RawTables read_tables(const TableFiles& files, const TableOptions& options);

/// Whether a file has the name and place of one that a folder of LINQS, TU or OGB files is read
/// from.
bool is_part_of_a_bundle(const std::filesystem::path& file);

/// Its edges and features, with the nodes' numbers as ids.
RawTables tables_of(const Dataset& dataset);

/// A column of `count` numbers from `first`.
Column numbered(const std::string& table, int64_t first, int64_t count);

Csr<float> non_zeros_of(ConstView<float> dense);
Csr<float> sparse_copy(const Features& features);

}  // namespace flashgat
