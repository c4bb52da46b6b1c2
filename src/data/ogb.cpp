#include "data/ogb.h"

#include <numeric>

#include "core/check.h"
#include "core/text.h"
#include "data/numeric_files.h"
#include "io/archive.h"

namespace flashgat {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> ogb_file(const fs::path& folder, const std::string& stem) {
  std::error_code ignored;
  for (const char* ending : {".csv.gz", ".csv"}) {
    if (fs::exists(folder / (stem + ending), ignored)) return folder / (stem + ending);
  }
  return {};
}

std::optional<Table> find_ogb_table(const fs::path& folder, const std::string& stem,
                                    size_t width = 0, bool gaps = false) {
  const std::optional<fs::path> file = ogb_file(folder, stem);
  if (!file) return {};
  return parse_numbers(file->string(), unpack_one(*file), width, gaps);
}

Table ogb_table(const fs::path& folder, const std::string& stem, size_t width) {
  std::optional<Table> table = find_ogb_table(folder, stem, width);
  require(table.has_value(), "{} has no {}.csv.gz, which an OGB data set needs", folder.string(),
          stem);
  return std::move(*table);
}

fs::path raw_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path / "raw", ignored) ? path / "raw" : path;
}

// Where each graph's nodes or edges start, and at last their number.
std::vector<int64_t> starts_of(const Table& counts, const char* what) {
  std::vector<int64_t> starts = whole_numbers(counts.columns[0], 0, INT32_MAX, what);
  require(!starts.empty(), "{} is empty: it has no rows", counts.name);
  starts.push_back(0);
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), int64_t{0});
  return starts;
}

// The file counts nodes from 0 within each graph.
void renumber_ends(Table& edges, const Column& ids, std::span<const int64_t> first_node,
                   std::span<const int64_t> first_edge) {
  for (Column& end : edges.columns) {
    const std::vector<int64_t> local = whole_numbers(end, 0, INT32_MAX, "a node's number");
    std::vector<int32_t> nodes(local.size());
    for (size_t graph = 0; graph + 1 < first_edge.size(); ++graph) {
      const int64_t size = first_node[graph + 1] - first_node[graph];
      for (int64_t row = first_edge[graph]; row < first_edge[graph + 1]; ++row) {
        if (local[row] >= size) {
          fail(
              "{}: the edge leaves graph {}, which has {} nodes, for node {}; the data set is "
              "damaged, so fetch or write it again",
              end.where(row), graph, size, local[row]);
        }
        nodes[row] = static_cast<int32_t>(first_node[graph] + local[row]);
      }
    }
    std::string name = std::move(end.name);
    end = ids.select(nodes);
    end.name = std::move(name);
  }
}

// The molecule sets give atoms and bonds as codes.
bool holds_codes(const Table& table) {
  return std::ranges::all_of(table.columns, [](const Column& column) {
    for (int64_t row = 0; row < column.size(); ++row) {
      if (!parse_number<uint8_t>(column[row])) return false;
    }
    return true;
  });
}

std::optional<fs::path> split_folder(const fs::path& splits, const std::string& wanted) {
  std::vector<std::string> names;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(splits, ignored)) {
    if (ogb_file(entry.path(), "train")) names.push_back(entry.path().filename());
  }
  std::ranges::sort(names);
  if (std::ranges::count(names, wanted) > 0) return splits / wanted;
  if (names.empty() || wanted == "none" || wanted.find_first_of("/,") != std::string::npos)
    return {};
  require<UsageError>(wanted.empty() && names.size() == 1, "{} holds {}; choose one with --split",
                      splits.string(), listed(names));
  return splits / names[0];
}

void add_split(Table& examples, const fs::path& folder, RawTables& raw) {
  std::vector<std::string_view> names(examples.rows());
  for (const char* split : {"train", "valid", "test"}) {
    const Column numbers = ogb_table(folder, split, 1).columns[0];
    int64_t row = 0;
    for (const int64_t number :
         whole_numbers(numbers, 0, examples.rows() - 1, "an example's number")) {
      if (!names[number].empty())
        fail("{}: {} is in the {} split already", numbers.where(row), number, names[number]);
      names[number] = split;
      ++row;
    }
  }
  ColumnBuilder column(folder.string(), "split");
  for (const std::string_view name : names) column.add(name);
  add_columns(examples, {folder.string(), {std::move(column).finish()}}, "split", raw, {"split"});
}

}  // namespace

bool is_ogb_set(const fs::path& path) {
  return ogb_file(raw_folder(path), "num-node-list") || ogb_file(raw_folder(path), "num-edge-list");
}

RawTables read_ogb_set(const fs::path& path, const TableOptions& options) {
  constexpr int64_t kMostUnlinkedNodes = 10'000'000;
  const fs::path folder = raw_folder(path);
  RawTables raw = {ogb_table(folder, "edge", 2)};
  const Table node_counts = ogb_table(folder, "num-node-list", 1);
  const Table edge_counts = ogb_table(folder, "num-edge-list", 1);
  const std::vector<int64_t> first_node = starts_of(node_counts, "a number of nodes");
  const std::vector<int64_t> first_edge = starts_of(edge_counts, "a number of edges");
  const std::optional<Table> features = find_ogb_table(folder, "node-feat");
  require_rows(edge_counts, node_counts.rows(), node_counts);
  require_rows(raw.edges, first_edge.back(), edge_counts);
  if (features) require_rows(*features, first_node.back(), node_counts);
  require(features || first_node.back() <= 2 * raw.edges.rows() + kMostUnlinkedNodes,
          "{} claims {} nodes, of which more than the limit of {} would have neither edges nor "
          "features",
          node_counts.name, first_node.back(), kMostUnlinkedNodes);

  Table& nodes = raw.nodes.emplace(
      Table{node_counts.name, {numbered(node_counts.name, 0, first_node.back())}});
  renumber_ends(raw.edges, nodes.columns[0], first_node, first_edge);
  std::optional<Table> targets = find_ogb_table(folder, "graph-label", 0, true);
  if (targets || node_counts.rows() > 1) {
    raw.graphs = Table{node_counts.name, {numbered(node_counts.name, 0, node_counts.rows())}};
    std::vector<int32_t> owners;
    for (int32_t graph = 0; graph < node_counts.rows(); ++graph)
      owners.resize(first_node[graph + 1], graph);
    add_columns(nodes, {nodes.name, {raw.graphs->columns[0].select(owners)}}, "graph_id", raw);
  } else {
    targets = find_ogb_table(folder, "node-label", 0, true);
    if (!targets) raw.implied["task"] = "link";
  }
  if (features && raw.graphs && holds_codes(*features)) {
    add_columns(nodes, *features, "node code", raw, {"categories"});
  } else if (features) {
    add_columns(nodes, *features, "node feature", raw);
  }
  if (const auto more = find_ogb_table(folder, "edge-feat");
      more && raw.graphs && holds_codes(*more)) {
    add_columns(raw.edges, *more, "edge code", raw, {"categories", "edge-features"});
  } else if (more) {
    add_columns(raw.edges, *more, "edge feature", raw, {"edge-features"});
  }
  if (!targets) return raw;
  Table& examples = raw.graphs ? *raw.graphs : nodes;
  add_columns(examples, *targets, "target", raw, {"target"});
  if (options.level == Level::link) return raw;
  if (const auto splits = split_folder(folder / ".." / "split", options.split))
    add_split(examples, splits->lexically_normal(), raw);
  return raw;
}

}  // namespace flashgat
