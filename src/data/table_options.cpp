// Each option for reading tables is declared here, once.
#include "data/table_options.h"

#include "core/options.h"
#include "data/json_forms.h"

namespace flashgat {

template <>
inline constexpr auto kNames<UnknownNodes> = std::array{"error", "add", "drop"};
template <>
inline constexpr auto kNames<Separator> = std::array{"comma", "semicolon", "tab", "bar", "space"};
template <>
inline constexpr auto kNames<DecimalMark> = std::array{"point", "comma"};
template <>
inline constexpr auto kNames<DateOrder> = std::array{"dmy", "mdy"};
template <>
inline constexpr auto kNames<TaskWord> =
    std::array{"node", "graph", "link", "classes", "multi_label", "regression"};

namespace {

constexpr std::string_view kSeparators = ",;\t| ";

constexpr auto kTableOptions = [](auto& o, const auto& visit) {
  const auto option = [&](const char* name, auto& field, const char* help) {
    visit(name, field, help, Bounds());
  };
  option("target", o.target,
         "The node or graph column to predict, or several [one named target, label or class]");
  option("task", o.task_words,
         "What to predict for, what kind of target it is, or both, as in graph,regression [found "
         "from the data]");
  option("id", o.id, "The column of node ids [by its usual names, or the first]");
  option("graph-id", o.graph_id,
         "The column that says which graph a row is in [graph_id, or as in --graphs]");
  option("bipartite", o.bipartite,
         "For links: whether an edge's two ends are different kinds of node");
  option("from", o.from, "The column in which edges start [by its usual names, or the first]");
  option("to", o.to, "The column in which they end");
  option("columns", o.columns, "The only node columns to use, or none [all that can help]");
  option("exclude", o.exclude, "Node columns not to use");
  option("categories", o.categories, "Columns to read as categories, whatever they look like");
  option("edge-filter", o.edge_filter, "Keep the edges with COLUMN=A,B or with COLUMN!=A,B");
  option("edge-weight", o.edge_weight, "An edge column that multiplies attention");
  option("edge-features", o.edge_features, "Edge columns that enter the attention's score");
  option("unknown-nodes", o.unknown_nodes, "What to do about an id that the node table lacks");
  option("split", o.split,
         "A column of train, validation and test, shares, an npz split's number or an OGB split's "
         "name; for evaluate, none [60/20/20 of nodes, 80/10/10 of graphs, 85/5/10 of links]");
  option("split-seed", o.split_seed, "Seed of the split [each run's own]");
  option("missing", o.missing, "More texts that stand for a missing value");
  option("separator", o.separator, "What lies between cells [found from the text]");
  option("header", o.header, "Whether a first row without usual names is a header");
  option("decimal", o.decimal, "The decimal mark, where a number such as 1,234 leaves it open");
  option("date-order", o.date_order,
         "Day or month first, where a date such as 01/02/2024 leaves it open");
  option("encoding", o.encoding, "The text's encoding [UTF-8]");
};

}  // namespace

std::vector<TableOption> table_options() {
  std::vector<TableOption> options = list_options<TableOption, TableOptions>(kTableOptions);
  std::ranges::find(options, "task", &TableOption::name)->values = all_names<TaskWord>("|");
  return options;
}

TableOptions TableOptions::of(const TableSettings& settings) {
  TableSettings spelled = settings;
  if (const auto given = spelled.find("separator"); given != spelled.end()) {
    const size_t place =
        given->second.size() == 1 ? kSeparators.find(given->second) : std::string::npos;
    if (place != std::string::npos) given->second = kNames<Separator>[place];
  }
  TableOptions options;
  apply_settings(options, kTableOptions, spelled, "option");
  require<UsageError>(options.from.empty() == options.to.empty(),
                      "give both --from and --to, or neither");
  for (const TaskWord word : options.task_words) {
    const bool is_level = word <= TaskWord::link;
    require<UsageError>(is_level ? !options.level : !options.task,
                        "task takes one of {} and one of {}", all_names<Level>(", "),
                        all_names<Task>(", "));
    if (is_level) options.level = from_name<Level>(name_of(word), "task");
    if (!is_level) options.task = from_name<Task>(name_of(word), "task");
  }
  return options;
}

DelimitedHints TableOptions::hints() const {
  DelimitedHints hints = {separator ? kSeparators[static_cast<int>(*separator)] : '\0', header};
  const auto add = [&](const auto&... lists) {
    (
        [&] {
          for (const std::string_view name : lists) hints.known_keys.insert(name_key(name));
        }(),
        ...);
  };
  for (const auto& ends : kEndNames) add(ends);
  add(kIdNames, kGraphIdNames, kTargetNames, kFeatureNames, target, columns, exclude, categories,
      edge_features, known_ends, std::array{id, graph_id, from, to, edge_weight, split});
  // Single letters are likelier to be ids, as in a graph of a to z.
  std::erase_if(hints.known_keys, [](const std::string& key) { return key.size() < 2; });
  return hints;
}

TableSettings lasting_settings(TableSettings settings) {
  const std::set<std::string> lasting = {
      "id",      "from",       "to",    "edge-filter", "unknown-nodes", "missing",
      "decimal", "date-order", "split", "graph-id",    "bipartite"};
  std::erase_if(settings, [&](const auto& setting) { return !lasting.contains(setting.first); });
  return settings;
}

}  // namespace flashgat
