// Graphs and features in NumPy's files.
#pragma once

#include "data/raw_tables.h"
#include "io/archive.h"
#include "io/ndarray.h"

namespace flashgat {

/// From [E, 2] or [2, E].
Table edges_from_array(const std::string& name, const NdArray& pairs);
/// A node table with a row for each label or row of labels.
Table nodes_from_labels(const std::string& name, const NdArray& labels);

/// The arrays of an .npz file, which borrow its members.
class Npz {
 public:
  Npz(std::string name, const std::vector<Member>& members);

  /// As scipy.sparse.save_npz writes a CSR matrix, or the one dense array.
  Csr<float> matrix() const;
  /// Row i receives from the columns j.
  RawTables adjacency() const;
  /// A whole data set, as the heterophilous graphs and gnn-benchmark have theirs.
  RawTables data_set(const TableOptions& options) const;

 private:
  bool has(const std::string& array) const { return arrays_.contains(array); }
  NdArray at(const std::string& array) const;
  Csr<float> csr(const std::string& prefix) const;
  Table edges_of(const Csr<float>& adjacency, const Column& ids, bool rows_send) const;
  Column split_column(int64_t nodes, const std::string& number) const;

  std::string name_;
  std::map<std::string, std::string_view> arrays_;
};

}  // namespace flashgat
