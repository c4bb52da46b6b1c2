#include "data/numeric_files.h"

#include "core/check.h"
#include "core/text.h"

namespace flashgat {
namespace {

bool is_blank(const Column& column) {
  for (int64_t row = 0; row < column.size(); ++row)
    if (!trim(column[row]).empty()) return false;
  return true;
}

}  // namespace

Table parse_numbers(std::string name, Buffer<char> bytes, size_t width, bool gaps) {
  Source source = text_source(std::move(name), std::move(bytes), "UTF-8");
  const std::string_view text(source.text.data(), source.text.size());
  const size_t first = std::min(text.find_first_not_of(" \t\r\n"), text.size());
  const size_t cells =
      std::ranges::count(text.substr(first, text.find('\n', first) - first), ',') + 1;
  Table table = parse_delimited(std::move(source),
                                {.width = width == 0 ? cells : width, .keeps_empty_rows = gaps});
  // A comma at the end of each row starts no column.
  if (width == 0 && cells > 1 && is_blank(table.columns.back())) table.columns.pop_back();
  return table;
}

std::vector<int64_t> whole_numbers(const Column& column, int64_t least, int64_t most,
                                   std::string_view what) {
  std::vector<int64_t> numbers(column.size());
  for (int64_t row = 0; row < column.size(); ++row) {
    const std::optional<int64_t> number = parse_number<int64_t>(trim(column[row]));
    if (!number || *number < least || *number > most) {
      fail("{}: {} must be {}, from {} to {}; the data set is damaged, so fetch or write it again",
           column.where(row), excerpt(column[row]), what, least, most);
    }
    numbers[row] = *number;
  }
  return numbers;
}

void require_rows(const Table& table, int64_t rows, const Table& other) {
  require(
      table.rows() == rows,
      "{} has {} rows, but {} calls for {}; the data set is damaged, so fetch or write it again",
      table.name, table.rows(), other.name, rows);
}

void add_columns(Table& table, Table more, const std::string& name, RawTables& raw,
                 std::initializer_list<const char*> settings) {
  require_rows(more, table.rows(), table);
  for (Column& column : more.columns) {
    column.name = more.columns.size() == 1 ? name : name + " " + column.name;
    for (const char* setting : settings) add_to_list(raw.implied[setting], column.name);
    table.columns.push_back(std::move(column));
  }
}

}  // namespace flashgat
