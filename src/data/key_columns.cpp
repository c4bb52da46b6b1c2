#include "data/key_columns.h"

#include <fmt/format.h>

#include "core/check.h"
#include "core/text.h"
#include "data/cell_reader.h"
#include "data/distinct.h"
#include "io/cells.h"

namespace flashgat {
namespace {

bool has_pandas_index(const Table& table) { return table.columns[0].name == "unnamed 1"; }

// Where no name tells: the first column, or the next if that only numbers the rows and this one
// could be ids.
const Column& likeliest_ids(const Table& table) {
  const Column& first = table.columns[0];
  if (!has_pandas_index(table) || table.columns.size() == 1) return first;
  const Column& second = table.columns[1];
  for (int64_t row = 0; row < first.size(); ++row) {
    const bool counts = std::to_string(parse_number<int64_t>(first[row]).value_or(0)) == first[row];
    if (!counts || second[row].empty() ||
        (is_number(second[row]) && !parse_number<uint64_t>(second[row])))
      return first;
  }
  return std::ssize(Distinct::of(second).texts) == second.size() ? second : first;
}

}  // namespace

std::vector<const Column*> columns_named(const Table& table, std::span<const std::string> names,
                                         std::string_view advice) {
  const Column* with_commas =
      names.size() > 1 ? table.find(fmt::to_string(fmt::join(names, ","))) : nullptr;
  if (with_commas != nullptr) return {with_commas};
  std::vector<const Column*> columns;
  for (const std::string& name : names) columns.push_back(&table.at(name, advice));
  return columns;
}

const Column& find_ids(const Table& table, const std::string& given, bool strictly) {
  require(!table.columns.empty(), "{} has no column of ids", table.name);
  if (!given.empty() && (strictly || table.find(given) != nullptr))
    return table.at(given, " (--id)");
  const Column* usual = table.find_usual(kIdNames);
  return usual != nullptr ? *usual : likeliest_ids(table);
}

bool names_goods(const Column& column) {
  const std::string name = name_key(column.name);
  return std::ranges::any_of(std::array{"item", "iid", "product", "movie", "film", "book", "song",
                                        "track", "artist", "article", "video", "game"},
                             [&](const char* word) { return name.starts_with(word); });
}

void drop_total_row(Table& table, Column& ids) {
  const int64_t last = ids.size() - 1;
  const std::string id = last < 0 ? "" : category_key(ids[last]);
  if ((id != "total" && id != "totals" && id != "grand total" && id != "sum") ||
      std::ranges::none_of(table.columns,
                           [&](const Column& column) { return column[last].empty(); })) {
    return;
  }
  table.notes.push_back(fmt::format("{} is taken for a row of totals", ids.where(last)));
  ids.cells.pop_back();
  for (Column& column : table.columns) column.cells.pop_back();
}

std::array<const Column*, 2> find_ends(const Table& edges, const TableOptions& options) {
  require(
      edges.columns.size() >= 2,
      "{} has one column, but an edge has two ends; name what lies between them with --separator",
      edges.name);
  if (!options.from.empty())
    return {&edges.at(options.from, " (--from)"), &edges.at(options.to, " (--to)")};
  if (const std::vector<std::string>& known = options.known_ends;
      known.size() == 2 && edges.find(known[0]) != nullptr && edges.find(known[1]) != nullptr)
    return {edges.find(known[0]), edges.find(known[1])};
  for (const auto& [from, to] : kEndNames) {
    if (edges.find(from) != nullptr && edges.find(to) != nullptr)
      return {edges.find(from), edges.find(to)};
  }
  const auto columns =
      std::span(edges.columns).subspan(has_pandas_index(edges) && edges.columns.size() > 2 ? 1 : 0);
  const auto names_ids = [&](size_t c) {
    return name_key(columns[c].name).ends_with("id") || columns[c].name == "index";
  };
  require(columns.size() == 2 || !names_ids(0) || (names_ids(1) && !names_ids(2)),
          "{}: the column {} may be an end of the edges or their own id; name the ends with --from "
          "and --to",
          edges.name, excerpt(columns[0].name));
  if (options.level == Level::link && names_goods(columns[0]) && !names_goods(columns[1]))
    return {&columns[1], columns.data()};
  return {columns.data(), &columns[1]};
}

}  // namespace flashgat
