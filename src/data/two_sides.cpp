#include "data/two_sides.h"

#include <fmt/format.h>

#include <unordered_set>

#include "data/key_columns.h"
#include "data/node_index.h"

namespace flashgat {
namespace {

// What a column holds, without the words and endings that only tell one end from the other.
std::string kind_in(const Column& column) {
  std::string kind = name_key(column.name);
  std::erase_if(kind, [](unsigned char c) { return std::isdigit(c) != 0; });
  const auto strip = [&](std::string_view word) {
    if (kind.ends_with(word)) kind.resize(kind.size() - word.size());
  };
  strip("id");
  for (const std::string_view word :
       {"from", "to", "source", "target", "src", "dst", "destination", "dest", "start", "end"}) {
    if (kind.starts_with(word)) kind.erase(0, word.size());
    strip(word);
  }
  for (const std::string_view ending : {"id", "er", "ee", "or", "ing", "ed"}) strip(ending);
  return kind;
}

bool named_alike(const Column& from, const Column& to) {
  const std::array names = {name_key(from.name), name_key(to.name)};
  if (std::ranges::any_of(
          kEndNames, [&](const auto& usual) { return std::ranges::is_permutation(usual, names); }))
    return true;
  const std::string first = kind_in(from);
  const std::string second = kind_in(to);
  const auto differing = std::ranges::mismatch(first, second);
  if (first.size() != second.size() || first == second) return first == second;
  // As in user_a and user_b.
  return *differing.in2 == *differing.in1 + 1 &&
         std::string_view("aiux").find(*differing.in1) != std::string_view::npos &&
         std::equal(differing.in1 + 1, first.end(), differing.in2 + 1);
}

}  // namespace

bool Ends::share_an_id() const {
  const std::unordered_set<std::string_view> first(ids[0].texts.begin(), ids[0].texts.end());
  return std::ranges::any_of(ids[1].texts, [&](std::string_view id) { return first.contains(id); });
}

bool look_bipartite(const Ends& ends) {
  if (!ends.share_an_id()) return true;
  if (names_goods(ends.columns[0]) != names_goods(ends.columns[1])) return true;
  if (named_alike(ends.columns[0], ends.columns[1])) return false;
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
  const auto lists = [&](int table, int side) {
    return tables[table] && tables[table]->has_header &&
           tables[table]->find(ends.columns[side].name) != nullptr;
  };
  if ((lists(0, 1) && !lists(0, 0)) || (lists(1, 0) && !lists(1, 1)))
    std::swap(tables[0], tables[1]);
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
  out.nodes.name = "the table of --nodes";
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
