// A table of text cells, each of which can say where it came from.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "flashgat/buffer.h"

namespace flashgat {

struct Cell {
  static constexpr size_t kLongest = (1 << 24) - 1;
  uint64_t offset : 40;
  uint64_t size : 24;
};

struct Source {
  std::string name;
  Buffer<char> text;
  char separator = 0;  ///< 0 if it was made from arrays. Then a NUL ends each cell.
  char decimal = 0;    ///< The decimal mark that its numbers show, or 0.
  std::function<std::string(int64_t row)> origin;  ///< Optional, for arrays: where a row came from.

  std::string_view view(Cell cell) const { return {text.data() + cell.offset, cell.size}; }
  /// Such as "nodes.csv, line 7".
  std::string where(size_t offset) const;
};

/// Eight bytes may be read from the start of any cell's text.
struct Column {
  std::string name;
  std::shared_ptr<const Source> source;
  Buffer<Cell> cells;

  int64_t size() const { return std::ssize(cells); }
  std::string_view operator[](int64_t row) const { return source->view(cells[row]); }
  std::string where(int64_t row) const { return source->where(cells[row].offset); }

  /// A negative row gives an empty cell.
  Column select(std::span<const int32_t> rows) const;
};

/// Makes a column from values in memory.
class ColumnBuilder {
 public:
  ColumnBuilder(std::string table, std::string name);

  void add(std::string_view text);
  void add(int64_t number);
  void add(double number);  ///< NaN is an empty cell.
  Column finish() &&;
  /// Its rows then say that they are where those of `origin` are.
  Column finish_in_place_of(const Column& origin) &&;

 private:
  Source source_;
  Column column_;
};

struct Table {
  std::string name;
  std::vector<Column> columns;
  bool has_header = true;          ///< If not, the columns are named 1, 2 and so on.
  std::vector<std::string> notes;  ///< On what was skipped.

  int64_t rows() const { return columns.empty() ? 0 : columns[0].size(); }

  /// By its name, or else by its name_key. Null if there is none.
  const Column* find(std::string_view column) const;
  /// The same, or an error that lists the columns and ends with `advice`.
  const Column& at(std::string_view column, std::string_view advice = "") const;
  /// The first of these keys that a column has.
  const Column* find_usual(std::span<const std::string_view> keys) const;

  /// Removes one of its own columns.
  Column take(const Column& column);
  /// As Column::select.
  void keep_rows(std::span<const int32_t> rows);
};

/// A column's name without case, punctuation or a type such as ":int".
std::string name_key(std::string_view name);

/// Up to a dozen names, quoted.
std::string listed(std::span<const std::string> names);

}  // namespace flashgat
