#include "io/delimited.h"

#include <iconv.h>

#include <map>

#include "core/parallel.h"
#include "core/text.h"
#include "io/cells.h"
#include "io/row_splitter.h"

namespace flashgat {
namespace {

void convert_to_utf8(Source& source, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  require<UsageError>(reinterpret_cast<intptr_t>(converter) != -1,
                      "unknown encoding {}; iconv --list names them", excerpt(encoding));
  Buffer<char> bytes = std::exchange(source.text, Buffer<char>(3 * source.text.size() + 1));
  char* from = bytes.data();
  char* to = source.text.data();
  size_t unread = bytes.size();
  size_t room = source.text.size();
  iconv(converter, &from, &unread, &to, &room);
  iconv_close(converter);
  source.text.resize(to - source.text.data());
  const size_t good = std::ranges::find(source.text, '\0') - source.text.begin();
  if (unread == 0 && good == source.text.size()) return;
  fail(
      "{}: this is not {} text; save it as CSV in UTF-8, or name its encoding, such as --encoding "
      "windows-1252 or --encoding utf-16",
      source.where(good), encoding);
}

struct Part {
  size_t begin = 0;
  size_t end = 0;
  int64_t first_row = 0;  // where its rows are put
  int64_t rows = 0;
};

// Quotes may hide a line break, so only text without any is shared among threads.
std::vector<Part> parts_of(const Source& source, size_t begin, size_t width) {
  const std::string_view text(source.text.data(), source.text.size());
  const bool quotes = text.find('"', begin) != std::string_view::npos;
  std::vector<Part> parts(quotes ? 1 : task_count(4 * std::ssize(text)));
  const auto count = static_cast<int>(parts.size());
  const auto edge = [&](int part) {
    const size_t at = begin + share(std::ssize(text.substr(begin)), part, count).begin;
    return part == 0 || at == 0 ? at : text.find('\n', at - 1) + 1;
  };
  parallel_for(count, [&](int i) {
    Part& part = parts[i] = {edge(i), edge(i + 1)};
    const int64_t lines = std::count(text.data() + part.begin, text.data() + part.end, '\n');
    part.rows = std::min(lines, static_cast<int64_t>((part.end - part.begin) / width)) + 1;
  });
  for (int i = 1; i < count; ++i) parts[i].first_row = parts[i - 1].first_row + parts[i - 1].rows;
  return parts;
}

// Returns the number of rows.
int64_t split_part(Source& source, const Part& part, Table& table, bool keeps_empty_rows) {
  std::vector<Column>& columns = table.columns;
  std::vector<Cell*> out;
  out.reserve(columns.size());
  for (Column& column : columns) out.push_back(column.cells.data() + part.first_row);
  const size_t width = out.size();
  RowSplitter splitter(source, source.separator, part.begin, part.end, true);
  int64_t rows = 0;
  while (!splitter.done()) {
    const size_t begin = splitter.position();
    const bool comment = splitter.at_comment();
    size_t filled = 0;  // up to the last cell with text
    const size_t count = splitter.row([&](size_t index, Cell cell) {
      if (index < width) out[index][rows] = cell;
      if (cell.size > 0) filled = index + 1;
    });
    const bool fits = count >= width && filled <= width;
    // A comment among the rows differs from an id such as "# 5" by its shape.
    if ((filled == 0 && !(keeps_empty_rows && fits)) ||
        (comment && (!fits || out[0][rows].size == 1)))
      continue;
    if (!fits) [[unlikely]] {
      const std::string_view rest(source.text.data() + begin, part.end - begin);
      fail(
          "{}: the row has {} cells, but the table has {} columns: {}; put quotes around a cell "
          "that "
          "holds the separator, or name another with --separator",
          source.where(begin), count, width, excerpt(trim(rest.substr(0, rest.find('\n')))));
    }
    size_t named = 0;  // files that were joined repeat their header
    while (table.has_header && named < width &&
           columns[named].name == source.view(out[named][rows]))
      ++named;
    rows += named < width ? 1 : 0;
  }
  return rows;
}

// Returns where the rows begin.
size_t name_columns(Source& source, const DelimitedLayout& layout, Table& table) {
  table.columns.resize(layout.width);
  for (size_t c = 0; c < layout.width; ++c) table.columns[c].name = std::to_string(c + 1);
  if (!layout.header) return layout.begin;
  RowSplitter splitter(source, layout.separator, layout.begin, source.text.size(), true);
  std::set<std::string> names;
  splitter.row([&](size_t index, Cell cell) {
    std::string& name = table.columns.at(index).name;
    name = cell.size > 0 ? std::string(trim(source.view(cell))) : "unnamed " + name;
    if (names.insert(name).second) return;
    fail("{}: two columns are named {}; rename one", source.where(layout.begin), excerpt(name));
  });
  return splitter.position();
}

// The mark that most columns show in their first rows.
char usual_decimal_mark(const Table& table) {
  constexpr int64_t kRows = 2000;
  std::map<char, int> votes;
  for (const Column& column : table.columns) {
    char mark = 0;
    for (int64_t row = 0; mark == 0 && row < std::min(kRows, column.size()); ++row)
      mark = decimal_mark_of(column[row]);
    ++votes[mark];
  }
  return votes['.'] == votes[','] ? '\0' : votes['.'] > votes[','] ? '.' : ',';
}

}  // namespace

Source text_source(std::string name, Buffer<char> bytes, const std::string& encoding) {
  Source source = {std::move(name), std::move(bytes), ','};
  Buffer<char>& text = source.text;
  signed char lowest = 1;
  for (const char byte : text) lowest = std::min(lowest, static_cast<signed char>(byte));
  if (lowest <= 0) convert_to_utf8(source, encoding);  // ASCII needs nothing
  if (std::string_view(text.data(), text.size()).starts_with("\uFEFF"))
    text.erase(text.begin(), text.begin() + 3);
  if (std::ranges::find(text, '\n') == text.end()) std::ranges::replace(text, '\r', '\n');
  if (text.empty() || text.back() != '\n') text.push_back('\n');
  return source;
}

Table parse_delimited(Source text, const DelimitedLayout& layout) {
  const auto source = std::make_shared<Source>(std::move(text));
  source->separator = layout.separator;
  Table table = {source->name, {}, layout.header, layout.notes};
  std::vector<Part> parts = parts_of(*source, name_columns(*source, layout, table), layout.width);
  for (Column& column : table.columns) {
    column.source = source;
    column.cells.resize(parts.back().first_row + parts.back().rows);
  }
  // Errors are kept by part, so that it is always the first bad row that is named.
  std::vector<std::exception_ptr> errors(parts.size());
  parallel_for(static_cast<int>(parts.size()), [&](int i) {
    try {
      parts[i].rows = split_part(*source, parts[i], table, layout.keeps_empty_rows);
    } catch (const Error&) {
      errors[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
  for (Column& column : table.columns) {
    Cell* end = column.cells.data();
    for (const Part& part : parts) {
      std::memmove(end, column.cells.data() + part.first_row, part.rows * sizeof(Cell));
      end += part.rows;
    }
    column.cells.resize(end - column.cells.data());
  }
  require(table.rows() <= INT32_MAX, "{} has more than the limit of {} rows", table.name,
          INT32_MAX);
  source->decimal = usual_decimal_mark(table);
  return table;
}

}  // namespace flashgat
