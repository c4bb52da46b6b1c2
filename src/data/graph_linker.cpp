#include "data/graph_linker.h"

#include <fmt/format.h>

#include "data/key_columns.h"
#include "data/node_index.h"

namespace flashgat {
namespace {

// `name` is what the table of graphs calls its ids, if there is one.
std::optional<Column> take_graph_ids(Table* table, const std::string& given,
                                     const std::string& name) {
  if (table == nullptr) return {};
  const Column* found = given.empty() ? nullptr : table->find(given);
  if (found == nullptr && !name.empty() && name_key(name) != "id" && table->has_header)
    found = table->find(name);
  if (found == nullptr && given.empty()) found = table->find_usual(kGraphIdNames);
  if (found == nullptr) return {};
  return table->take(*found);
}

}  // namespace

GraphLinker::GraphLinker(RawTables& raw, const TableOptions& options)
    : graphs_(std::move(raw.graphs)) {
  const std::string& given = options.graph_id;
  if (graphs_) {
    require(graphs_->rows() > 0, "{} is empty: it has no rows", graphs_->name);
    const Column* named = given.empty() || !graphs_->has_header ? nullptr : graphs_->find(given);
    if (named == nullptr) named = graphs_->find_usual(kGraphIdNames);
    listed_ = graphs_->take(named != nullptr ? *named : find_ids(*graphs_, "", false));
    drop_total_row(*graphs_, *listed_);
  }
  const std::string name = listed_ ? listed_->name : "";
  Table* nodes = raw.nodes ? &*raw.nodes : nullptr;
  of_nodes_ = take_graph_ids(nodes, given, name);
  if (raw.edges.has_header || !of_nodes_ ||
      (!options.from.empty() && options.from != given && options.to != given))
    of_edges_ = take_graph_ids(&raw.edges, given, name);
  if (auto* more = std::get_if<Table>(&raw.features); more != nullptr && more->has_header)
    of_features_ = take_graph_ids(more, given, name);
  if (!of_nodes_ && !of_edges_) {
    (nodes != nullptr ? *nodes : raw.edges)
        .at(given.empty() ? "graph_id" : given,
            ", nor another for each row's graph; add one, or name it with --graph-id");
  }
  local_ids_ = of_edges_ && (of_nodes_ || nodes == nullptr);
}

void GraphLinker::qualify(Column& ids, const std::optional<Column>& graphs) const {
  if (!local_ids_ || !graphs) return;
  ColumnBuilder joined(ids.source->name, ids.name);
  std::string text;
  for (int64_t row = 0; row < ids.size(); ++row) {
    text.assign((*graphs)[row]).append("/").append(ids[row]);
    joined.add(ids[row].empty() ? "" : std::string_view(text));
  }
  ids = std::move(joined).finish_in_place_of(ids);
}

void GraphLinker::place(std::span<const int32_t> rows, const std::array<Column, 2>& ends,
                        std::span<const Distinct> nodes, Tables::Linked& out) && {
  NodeIndex index(UnknownNodes::add, "graph", "--graph-id");
  if (listed_) index.list(*listed_);
  Distinct of_nodes;
  Distinct of_edges;
  if (of_nodes_) index.refer(*of_nodes_, of_nodes = Distinct::of(*of_nodes_));
  if (of_edges_) index.refer(*of_edges_, of_edges = Distinct::of(*of_edges_));
  const std::vector<std::string>& names = out.graph_ids = index.finish();

  std::vector<int32_t>& graph_of = out.graph_of_node = std::vector<int32_t>(rows.size(), -1);
  for (size_t node = 0; of_nodes_ && node < rows.size(); ++node) {
    if (rows[node] >= 0) graph_of[node] = of_nodes.of_row[rows[node]];
  }
  for (int64_t row = 0; row < ends[0].size(); ++row) {
    const NodeId from = nodes[0].of_row[row];
    const NodeId to = nodes[1].of_row[row];
    if (from < 0 || to < 0) continue;
    const int32_t graph = of_edges_ ? of_edges.of_row[row] : std::max(graph_of[from], graph_of[to]);
    for (const NodeId node : {from, to}) {
      if (graph_of[node] < 0) graph_of[node] = graph;
      if (graph_of[node] == graph) continue;
      fail("{}: the edge from {} to {} joins two graphs, {} and {}; an edge must stay within one",
           ends[0].where(row), excerpt(out.ids[from]), excerpt(out.ids[to]),
           excerpt(names[graph_of[node]]), excerpt(names[graph]));
    }
  }

  std::vector<bool> has_nodes(names.size());
  for (size_t node = 0; node < graph_of.size(); ++node) {
    if (graph_of[node] < 0)
      fail("the node {} is in no graph; give it a row with its graph's id in the node table",
           excerpt(out.ids[node]));
    has_nodes[graph_of[node]] = true;
  }
  const Column& source = of_nodes_ ? *of_nodes_ : *of_edges_;
  const std::vector<int32_t>& listed_rows = index.listed_rows();
  if (const size_t empty = std::ranges::find(has_nodes, false) - has_nodes.begin();
      empty < names.size()) {
    fail("{}: the graph {} is empty, since no node in {} belongs to it; give it nodes or remove it",
         listed_rows[empty] >= 0 ? listed_->where(listed_rows[empty]) : of_edges_->source->name,
         excerpt(names[empty]), source.source->name);
  }

  const auto unlisted = std::ranges::count(listed_rows, -1);
  out.summary.push_back(fmt::format(
      "Graphs: {}, by column {} of {}{}", names.size(), excerpt(source.name), source.source->name,
      graphs_ && unlisted > 0 ? fmt::format("; {} have no row in {}", unlisted, graphs_->name)
                              : ""));
  if (std::ranges::count(kGraphIdNames, name_key(source.name)) == 0)
    out.settings["graph-id"] = source.name;
  out.graphs = graphs_ ? std::move(*graphs_) : Table{"the table of --graphs"};
  for (const std::string& line : out.graphs.notes) out.summary.push_back("Skipped: " + line);
  out.graphs.keep_rows(listed_rows);
}

}  // namespace flashgat
