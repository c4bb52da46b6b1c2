#pragma once

#include <array>
#include <optional>

#include "flashgat/tables.h"
#include "io/delimited.h"

namespace flashgat {

enum class UnknownNodes { error, add, drop };
enum class Separator { comma, semicolon, tab, bar, space };
enum class DecimalMark { point, comma };
enum class DateOrder { dmy, mdy };

/// A Level or a Task.
enum class TaskWord { node, graph, link, classes, multi_label, regression };

/// table_options() says what each field means.
struct TableOptions {
  std::vector<std::string> target;
  std::vector<TaskWord> task_words;
  std::optional<Level> level;  ///< From those, as is the next.
  std::optional<Task> task;
  std::string id;
  std::string graph_id;
  std::optional<bool> bipartite;
  std::string from;
  std::string to;
  std::vector<std::string> known_ends;  ///< No flag: what a model's edges called them.
  std::vector<std::string> columns;
  std::vector<std::string> exclude;
  std::vector<std::string> categories;
  std::string edge_filter;
  std::string edge_weight;
  std::vector<std::string> edge_features;
  UnknownNodes unknown_nodes = UnknownNodes::error;
  std::string split;
  std::optional<uint64_t> split_seed;

  std::vector<std::string> missing;
  std::optional<Separator> separator;
  std::optional<bool> header;
  std::optional<DecimalMark> decimal;
  std::optional<DateOrder> date_order;
  std::string encoding = "UTF-8";

  static TableOptions of(const TableSettings& settings);
  DelimitedHints hints() const;
};

/// For a setting that is a list.
inline void add_to_list(std::string& list, std::string_view name) {
  list.append(list.empty() ? "" : ",").append(name);
}

/// Those that a model keeps for the tables that it is given later.
TableSettings lasting_settings(TableSettings settings);

// The usual names of columns, as name_key has them, the likeliest first.
inline constexpr auto kEndNames =
    std::to_array<std::array<std::string_view, 2>>({{"from", "to"},
                                                    {"src", "dst"},
                                                    {"src", "dest"},
                                                    {"sourceid", "targetid"},
                                                    {"srcid", "dstid"},
                                                    {"fromid", "toid"},
                                                    {"source", "target"},
                                                    {"source", "destination"},
                                                    {"source", "dest"},
                                                    {"sender", "receiver"},
                                                    {"sender", "recipient"},
                                                    {"fromnodeid", "tonodeid"},
                                                    {"sourcenode", "targetnode"},
                                                    {"fromnode", "tonode"},
                                                    {"startid", "endid"},
                                                    {"id1", "id2"},
                                                    {"node1", "node2"},
                                                    {"u", "v"},
                                                    {"origin", "destination"},
                                                    {"origin", "dest"},
                                                    {"head", "tail"}});
inline constexpr auto kIdNames =
    std::to_array<std::string_view>({"id", "nodeid", "node", "vertexid", "vertex"});
inline constexpr auto kGraphIdNames =
    std::to_array<std::string_view>({"graphid", "graph", "moleculeid", "molid", "molecule"});
inline constexpr auto kTargetNames =
    std::to_array<std::string_view>({"target", "label", "labels", "class"});
inline constexpr auto kFeatureNames = std::to_array<std::string_view>({"feature", "featureid"});

}  // namespace flashgat
