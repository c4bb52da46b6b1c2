#pragma once

#include "data/linked_tables.h"
#include "data/split.h"

namespace flashgat {

/// Splits the examples of tables by a rule, which it completes if it is being fitted.
class TableSplitter {
 public:
  TableSplitter(const Tables::Linked& tables, SplitRule& rule, std::vector<std::string>& warnings)
      : in_(tables), rule_(rule), warnings_(warnings) {}

  /// Starts a new rule from the options.
  void choose(uint64_t seed, Fold fold);
  /// The data set must have its labels.
  void split(Dataset& data);

 private:
  Splits deal(const Dataset& data, std::span<const int32_t> examples, const SplitOptions& options);

  const Tables::Linked& in_;
  SplitRule& rule_;
  std::vector<std::string>& warnings_;
  SplitOptions options_;
};

/// The column that holds the split, or null.
const Column* split_column(const Tables::Linked& tables);

}  // namespace flashgat
