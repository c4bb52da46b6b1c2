#include "data/linked_tables.h"

#include <fmt/format.h>

#include "core/csr.h"
#include "core/text.h"
#include "data/cell_reader.h"
#include "data/graph_linker.h"
#include "data/json_forms.h"
#include "data/key_columns.h"
#include "data/node_index.h"
#include "data/schema.h"
#include "data/two_sides.h"

namespace flashgat {
namespace {

class Linker {
 public:
  Linker(RawTables raw, Tables::Linked& out)
      : raw_(std::move(raw)), out_(out), options_(out.options), index_(options_.unknown_nodes) {}

  void run() {
    filter_edges();
    if (out_.level == Level::graph) graphs_.emplace(raw_, options_);
    take_ends();
    std::vector<const Column*> referring = {&ends_[0], &ends_[1]};
    Table* more = std::get_if<Table>(&raw_.features);
    if (more != nullptr) {
      referring.push_back(&more_ids_.emplace(more->take(find_ids(*more, options_.id, false))));
      if (graphs_) graphs_->qualify_features(*more_ids_);
    }
    std::vector<Distinct> nodes(referring.size());
    parallel_for(static_cast<int>(nodes.size()),
                 [&](int i) { nodes[i] = Distinct::of(*referring[i]); });
    const bool bipartite = out_.level == Level::link && is_bipartite({ends_, nodes});
    if (bipartite && !lists_both_sides({ends_, nodes})) {
      require<UsageError>(raw_.features.index() == 0,
                          "with two sets of ids, put the features in --nodes and --to-nodes");
      link_sides({std::move(raw_.nodes), std::move(raw_.to_nodes)}, {ends_, nodes}, out_);
      return place_edges(nodes[0].of_row, nodes[1].of_row);
    }

    list_nodes();
    for (size_t i = 0; i < nodes.size(); ++i) index_.refer(*referring[i], nodes[i]);
    out_.ids = index_.finish();
    require(!out_.ids.empty(), "{} is empty: it has no rows", raw_.edges.name);
    if (graphs_) std::move(*graphs_).place(index_.listed_rows(), ends_, nodes, out_);
    place_nodes();
    place_edges(nodes[0].of_row, nodes[1].of_row);
    if (bipartite) {
      out_.side_of_node.resize(out_.ids.size());
      for (const NodeId node : out_.graph.receivers()) out_.side_of_node[node] = 1;
    }
    if (more != nullptr) place_feature_table(*more, nodes[2]);
    if (auto* rows = std::get_if<FeatureRows>(&raw_.features)) place_feature_rows(*rows);
  }

 private:
  void note(std::string line) { out_.summary.push_back(std::move(line)); }
  void take_notes(const Table& table) {
    for (const std::string& line : table.notes) note("Skipped: " + line);
  }

  void list_nodes() {
    if (const auto* rows = std::get_if<FeatureRows>(&raw_.features);
        rows != nullptr && !raw_.nodes) {
      raw_.nodes = Table{rows->name, {numbered(rows->name, 0, rows->values.rows())}};
    }
    if (!raw_.nodes) return;
    require(raw_.nodes->rows() > 0, "{} is empty: it has no rows", raw_.nodes->name);
    listed_ids_ = raw_.nodes->take(find_ids(*raw_.nodes, options_.id, true));
    drop_total_row(*raw_.nodes, *listed_ids_);
    if (graphs_) graphs_->qualify_nodes(*listed_ids_);
    try {
      index_.list(*listed_ids_);
    } catch (const Error& error) {
      if (!graphs_ || graphs_->has_local_ids()) throw;
      fail(
          "{}; for ids that count within each graph, both the nodes and the edges need a column of "
          "graph ids",
          error.what());
    }
  }

  bool is_bipartite(const Ends& ends) {
    require(ends_[0].size() > 0, "{} is empty: it has no rows", raw_.edges.name);
    const bool found = options_.bipartite
                           ? *options_.bipartite
                           : raw_.to_nodes || (!raw_.mirrored && look_bipartite(ends));
    require<UsageError>(!found || !raw_.mirrored, "{} is symmetric, so it is not bipartite",
                        raw_.edges.name);
    require<UsageError>(found || !raw_.to_nodes, "--to-nodes is for a bipartite graph");
    out_.settings["bipartite"] = found ? "true" : "false";
    return found;
  }

  // Whether one table has the nodes of both sides, under ids that all differ.
  bool lists_both_sides(const Ends& ends) const {
    if (raw_.to_nodes || ends.share_an_id()) return false;
    if (raw_.features.index() > 0 || !raw_.nodes) return raw_.features.index() > 0;
    const Distinct listed = Distinct::of(find_ids(*raw_.nodes, options_.id, false));
    return std::ranges::count(listed.texts, ends.ids[1].texts[0]) > 0;
  }

  void filter_edges() {
    const std::string& filter = options_.edge_filter;
    if (filter.empty()) return;
    const size_t sign = filter.find('=');
    require<UsageError>(sign != std::string::npos && sign > 0,
                        "edge-filter must be COLUMN=VALUE or COLUMN!=VALUE, got {}",
                        excerpt(filter));
    const bool unless = filter[sign - 1] == '!';
    const Column& column = raw_.edges.at(
        trim(std::string_view(filter).substr(0, sign - (unless ? 1 : 0))), " (--edge-filter)");
    const std::vector<std::string_view> values =
        split(std::string_view(filter).substr(sign + 1), ',');
    const Distinct found = Distinct::of(column);
    std::vector<bool> keeps;
    for (const std::string_view text : found.texts) {
      keeps.push_back(unless != std::ranges::any_of(values, [&](auto value) {
                        return lower_case(value) == lower_case(text);
                      }));
    }
    std::vector<int32_t> rows;
    for (int32_t row = 0; row < column.size(); ++row) {
      if (keeps[found.of_row[row]]) rows.push_back(row);
    }
    if (rows.empty() && column.size() > 0) {
      fail("{}: no edge has {}; the column holds {}", raw_.edges.name, excerpt(filter),
           listed(std::vector<std::string>(found.texts.begin(), found.texts.end())));
    }
    filtered_ = column.size() - std::ssize(rows);
    raw_.edges.keep_rows(rows);
  }

  void take_ends() {
    Table& edges = raw_.edges;
    const auto [from, to] = find_ends(edges, options_);
    require<UsageError>(from != to, "--from and --to must be two columns");
    const std::string to_name = to->name;
    if (edges.has_header && out_.level == Level::link) out_.ends = {from->name, to_name};
    ends_[0] = edges.take(*from);
    ends_[1] = edges.take(edges.at(to_name));
    for (Column& end : ends_) {
      if (graphs_) graphs_->qualify_ends(end);
    }
  }

  void place_nodes() {
    const std::vector<int32_t>& rows = index_.listed_rows();
    if (!raw_.nodes) {
      out_.nodes.name = "the table of --nodes";
      return note(fmt::format("Nodes: {}, from the edges", rows.size()));
    }
    const auto added = std::ranges::count(rows, -1);
    note(fmt::format("Nodes: {} in {}, with ids in column {}{}", rows.size() - added,
                     raw_.nodes->name, excerpt(listed_ids_->name),
                     added > 0 ? fmt::format(", and {} more that it lacks", added) : ""));
    take_notes(*raw_.nodes);
    out_.nodes = std::move(*raw_.nodes);
    out_.nodes.keep_rows(rows);
  }

  void place_edges(const Buffer<int32_t>& from, const Buffer<int32_t>& to) {
    std::vector<NodeId> senders(from.begin(), from.end());
    std::vector<NodeId> receivers(to.begin(), to.end());
    int64_t dropped = 0;
    if (raw_.mirrored || options_.unknown_nodes == UnknownNodes::drop) {
      std::vector<int32_t> rows;
      senders.clear();
      receivers.clear();
      for (int32_t row = 0; row < std::ssize(from); ++row) {
        const int copies = from[row] < 0 || to[row] < 0            ? 0
                           : raw_.mirrored && from[row] != to[row] ? 2
                                                                   : 1;
        dropped += copies == 0 ? 1 : 0;
        for (int copy = 0; copy < copies; ++copy) {
          rows.push_back(row);
          senders.push_back(copy == 0 ? from[row] : to[row]);
          receivers.push_back(copy == 0 ? to[row] : from[row]);
        }
      }
      raw_.edges.keep_rows(rows);
    }
    note(fmt::format("Edges: {} rows in {}, from column {} to column {}",
                     std::ssize(from) - dropped, raw_.edges.name, excerpt(ends_[0].name),
                     excerpt(ends_[1].name)));
    take_notes(raw_.edges);
    if (filtered_ > 0)
      note(fmt::format("Dropped: {} more edge rows that do not have {}", filtered_,
                       excerpt(options_.edge_filter)));
    if (dropped > 0)
      note(fmt::format("Dropped: {} more edge rows that name an unknown node", dropped));
    out_.graph = Graph(std::ssize(out_.ids), std::move(senders), std::move(receivers));
    out_.edges = std::move(raw_.edges);
  }

  void place_feature_table(Table& table, const Distinct& nodes) {
    take_notes(table);
    const bool repeats = nodes.texts.size() < nodes.of_row.size();
    const size_t width = table.columns.size();
    const Column* feature = table.find_usual(kFeatureNames);
    if ((width == 1 || width == 2) && (feature != nullptr || repeats)) {
      return place_triples(table, table.take(feature != nullptr ? *feature : table.columns[0]),
                           nodes.of_row);
    }
    NodeIndex(UnknownNodes::error).list(*more_ids_);  // refuses a repeated id
    std::vector<int32_t> rows(out_.ids.size(), -1);
    for (int32_t row = 0; row < std::ssize(nodes.of_row); ++row) {
      if (nodes.of_row[row] >= 0) rows[nodes.of_row[row]] = row;
    }
    for (const Column& column : table.columns) {
      Column& joined = out_.nodes.columns.emplace_back(column.select(rows));
      if (!table.has_header) joined.name = "feature " + column.name;
      require(out_.nodes.find(joined.name) == &joined,
              "{} and {} both have a column {}; rename one", out_.nodes.name, table.name,
              excerpt(column.name));
    }
  }

  // `table` has the values, if there are any. A row that is repeated counts once.
  void place_triples(const Table& table, const Column& feature, const Buffer<int32_t>& nodes) {
    const Distinct features = Distinct::of(feature);
    std::vector<std::string>& names =
        out_.feature_names = {features.texts.begin(), features.texts.end()};
    std::ranges::sort(names, comes_before);
    std::vector<int32_t> column_of;
    for (const std::string_view name : features.texts) {
      column_of.push_back(static_cast<int32_t>(std::ranges::lower_bound(names, name, comes_before) -
                                               names.begin()));
    }
    const std::vector<double> values =
        table.columns.empty() ? std::vector<double>(nodes.size(), 1)
                              : CellReader(options_).values(table.columns[0], Role::number);
    const Csr<int32_t> rows = transpose(
        group_by_row<int32_t>(std::ssize(names), std::ssize(out_.ids), [&](const auto& emit) {
          for (int32_t row = 0; row < std::ssize(nodes); ++row) {
            if (nodes[row] >= 0 && !std::isnan(values[row]))
              emit(column_of[features.of_row[row]], nodes[row], row);
          }
        }));
    out_.features = {table.name, group_by_row<float>(rows.rows(), rows.cols, [&](const auto& emit) {
                       int32_t last = -1;
                       for_each_entry(rows, [&](int64_t node, int32_t column, int32_t row) {
                         const int32_t before = std::exchange(last, row);
                         if (before < 0 || nodes[before] != node ||
                             features.of_row[before] != features.of_row[row]) {
                           return emit(node, column, static_cast<float>(values[row]));
                         }
                         if (values[before] == values[row]) return;
                         fail("{}: the feature {} of node {} is {} here, but {} in {}",
                              feature.where(row), excerpt(feature[row]), excerpt(out_.ids[node]),
                              values[row], values[before], feature.where(before));
                       });
                     })};
  }

  void place_feature_rows(FeatureRows& rows) {
    const int64_t count = rows.values.rows();
    require(count == listed_ids_->size() && count == std::ssize(out_.ids),
            "{} has {} rows of features, but there are {} nodes", rows.name, count,
            out_.ids.size());
    const auto counts_from = [&](int64_t first) {
      return std::ranges::all_of(
          out_.ids, [&](const std::string& id) { return id == std::to_string(first++); });
    };
    if (rows.follows_table || !(counts_from(0) || counts_from(1)))
      rows.values = select_rows(rows.values, index_.listed_rows());
    out_.features = std::move(rows);
  }

  RawTables raw_;
  Tables::Linked& out_;
  const TableOptions& options_;
  NodeIndex index_;
  std::optional<GraphLinker> graphs_;
  std::optional<Column> listed_ids_;
  std::optional<Column> more_ids_;
  std::array<Column, 2> ends_;
  int64_t filtered_ = 0;
};

}  // namespace

TableSettings Tables::Linked::settings_for(const TableSettings& given, const std::string& schema) {
  TableSettings settings = given;
  if (schema.empty()) return settings;
  Schema known = Schema::parse(schema);
  settings["task"] = name_of(known.level());
  settings.merge(known.settings);
  return settings;
}

TableOptions Tables::Linked::reading_options(const TableSettings& settings,
                                             const std::string& schema) {
  TableOptions options = TableOptions::of(settings);
  if (schema.empty()) return options;
  const Schema known = Schema::parse(schema);
  options.target = known.target.columns;
  options.known_ends = known.ends;
  for (const ColumnEncoding& column : known.columns) options.columns.push_back(column.name);
  return options;
}

Tables Tables::Linked::link(RawTables raw, TableSettings settings, std::string schema) {
  const auto linked = std::make_shared<Linked>();
  linked->settings = settings;
  if (raw.implied.contains("split")) settings.erase("split");  // its number has done its work
  const TableOptions given = TableOptions::of(settings);
  if (given.level == Level::link) {
    require<UsageError>(given.target.empty() && !given.task,
                        "links have no target column; leave out --target");
    if (raw.implied.contains("target")) {  // a data set's labels are no features
      add_to_list(settings["exclude"], raw.implied["target"]);
    }
    if (raw.implied.erase("split") > 0) add_to_list(settings["exclude"], "split");
  }
  settings.merge(raw.implied);
  linked->options = TableOptions::of(settings);
  if (!schema.empty()) linked->options.known_ends = Schema::parse(schema).ends;
  const Level level = linked->level =
      linked->options.level.value_or(raw.graphs ? Level::graph : Level::node);
  require<UsageError>(!raw.graphs || level == Level::graph,
                      "this data has a target for each graph, but the task is {}", name_of(level));
  require<UsageError>(level == Level::link || !(raw.to_nodes || given.bipartite),
                      "--bipartite and --to-nodes are for --task link");
  linked->schema = std::move(schema);
  Linker(std::move(raw), *linked).run();
  return Tables(linked);
}

}  // namespace flashgat
