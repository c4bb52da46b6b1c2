// All that a model knows of the tables that it was trained on. docs/model-file.md has its JSON.
#pragma once

#include "data/cell_reader.h"
#include "data/split.h"

namespace flashgat {

/// A category has a column for each value that is kept. Other roles have one, and a second that
/// marks missing values if training saw any.
struct ColumnEncoding {
  std::string name;
  Role role = Role::number;
  Scaling scaling;
  bool marks_missing = false;
  std::vector<std::string> categories;

  int64_t width() const {
    return role == Role::category ? std::ssize(categories) : marks_missing ? 2 : 1;
  }
};

/// For the features' own file.
struct MatrixEncoding {
  int64_t width = 0;
  std::vector<std::string> names;  ///< Of the columns, if it had (node, feature, value) rows.
  std::vector<Scaling> scalings;   ///< Empty if all values are 0 or 1.
};

struct TargetEncoding {
  std::vector<std::string> columns;
  Task task = Task::classes;
  Role role = Role::category;
  std::vector<std::string> classes;  ///< A name for each logit.
};

struct Schema {
  TableSettings settings;
  std::vector<std::string>
      ends;  ///< For links: the names of the edges' two columns, if they had any.
  TargetEncoding target;
  SplitRule split;
  std::vector<ColumnEncoding> columns;
  MatrixEncoding matrix;
  std::vector<ColumnEncoding> edge_weight;  ///< One or none.
  std::vector<ColumnEncoding> edge_features;

  /// It is among the settings, unless it is the nodes'.
  Level level() const;

  static Schema parse(const std::string& json);
  std::string text() const;
};

}  // namespace flashgat
