#include "data/two_sides.h"

#include <fmt/format.h>

#include <unordered_set>

#include "data/key_columns.h"
#include "data/node_index.h"

namespace flashgat {
namespace {

// What a column holds, without the words that only tell one end from the other.
std::string kind_in(const Column& column) {
  std::string kind = name_key(column.name);
  std::erase_if(kind, [](unsigned char c) { return std::isdigit(c) != 0; });
  for (const auto& pair : kEndNames) {
    for (const std::string_view word : pair) {
      if (word.size() > 1 && kind.starts_with(word)) kind.erase(0, word.size());
      if (word.size() > 1 && kind.ends_with(word)) kind.resize(kind.size() - word.size());
    }
  }
  if (kind.ends_with("id")) kind.resize(kind.size() - 2);
  return kind.size() > 1 ? kind : "";
}

bool names_goods(std::string_view kind) {
  return std::ranges::any_of(std::array{"item", "product", "movie", "film", "book", "song", "track",
                                        "artist", "article", "video", "game"},
                             [&](const char* word) { return kind.starts_with(word); });
}

}  // namespace

bool Ends::share_an_id() const {
  const std::unordered_set<std::string_view> first(ids[0].texts.begin(), ids[0].texts.end());
  return std::ranges::any_of(ids[1].texts, [&](std::string_view id) { return first.contains(id); });
}

bool look_bipartite(const Ends& ends) {
  if (!ends.share_an_id()) return true;
  constexpr size_t kStem = 4;  // as in caller and callee
  const std::string from = kind_in(ends.columns[0]);
  const std::string to = kind_in(ends.columns[1]);
  if (from.empty() || to.empty() || from.substr(0, kStem) == to.substr(0, kStem)) return false;
  if (names_goods(from) != names_goods(to)) return true;
  // Two kinds of thing may well share numbers, but hardly names.
  const auto is_whole = [](std::string_view id) { return parse_number<int64_t>(id).has_value(); };
  require(!std::ranges::all_of(ends.ids[0].texts, is_whole),
          "{}: the same number in the columns {} and {} may be one node or two; say which with "
          "--no-bipartite or --bipartite",
          ends.columns[0].source->name, excerpt(ends.columns[0].name),
          excerpt(ends.columns[1].name));
  return false;
}

void link_sides(std::array<std::optional<Table>, 2> tables, const Ends& ends, Tables::Linked& out) {
  std::array<std::vector<int32_t>, 2> rows;  // of each side's table, for every node
  for (const int side : {0, 1}) {
    const Column& end = ends.columns[side];
    NodeIndex index(out.options.unknown_nodes);
    std::optional<Column> listed;
    if (std::optional<Table>& table = tables[side]) {
      const Column* alike = table->has_header ? table->find(end.name) : nullptr;
      listed = table->take(alike != nullptr ? *alike : find_ids(*table, out.options.id, false));
      drop_total_row(*table, *listed);
      index.list(*listed);
    }
    index.refer(end, ends.ids[side]);
    const auto first = static_cast<int32_t>(out.ids.size());
    std::ranges::move(index.finish(), std::back_inserter(out.ids));
    for (int32_t& node : ends.ids[side].of_row) node += node < 0 ? 0 : first;
    out.side_of_node.resize(out.ids.size(), side);
    rows[side].assign(first, -1);
    std::ranges::copy(index.listed_rows(), std::back_inserter(rows[side]));
    out.summary.push_back(fmt::format("Nodes: {} of {}, {}", out.ids.size() - first,
                                      excerpt(end.name),
                                      listed ? "in " + tables[side]->name : "from the edges"));
  }
  out.nodes.name = ends.columns[0].source->name;
  for (const int side : {0, 1}) {
    if (!tables[side]) continue;
    rows[side].resize(out.ids.size(), -1);
    tables[side]->keep_rows(rows[side]);
    out.nodes.name = tables[side]->name;
    for (Column& column : tables[side]->columns) {
      if (out.nodes.find(column.name) != nullptr) column.name = "to " + column.name;
      out.nodes.columns.push_back(std::move(column));
    }
  }
}

}  // namespace flashgat
