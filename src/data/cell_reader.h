#pragma once

#include "data/table_options.h"

namespace flashgat {

/// A boolean is a word such as true or no, or a number.
enum class Role { number, boolean, date, category };

/// Categories and classes are the same whatever their letter case and the spaces around them, and
/// with the ".0" that pandas gives whole numbers beside an empty cell.
std::string category_key(std::string_view text);

/// Reads whole columns, since one cell may settle how another is meant.
class CellReader {
 public:
  explicit CellReader(const TableOptions& options) : options_(options) {}

  /// What most of these rows hold. Empty if they hold nothing.
  std::optional<Role> role_of(const Column& column, std::span<const int32_t> rows) const;

  /// For any role but category; NaN where a value is missing.
  std::vector<double> values(const Column& column, Role role) const;

  bool is_missing(std::string_view text, Role role) const;

  /// What a column of dates shows, if any of them does.
  static std::optional<DateOrder> shown_order(const Column& column);

 private:
  char decimal_mark(const Column& column) const;
  bool day_first(const Column& column) const;

  const TableOptions& options_;
};

}  // namespace flashgat
