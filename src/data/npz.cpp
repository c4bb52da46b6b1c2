#include "data/npz.h"

#include <fmt/format.h>

#include <cmath>

#include "core/csr.h"
#include "core/text.h"

namespace flashgat {
namespace {

// One line of a two-axis array, or all of a list.
Column column_of(const std::string& table, std::string name, const Buffer<double>& values,
                 int64_t first, int64_t step, int64_t count) {
  ColumnBuilder column(table, std::move(name));
  for (int64_t i = 0; i < count; ++i) column.add(values[first + i * step]);
  return std::move(column).finish();
}

Column column_of(const std::string& table, std::string name,
                 const std::vector<std::string>& texts) {
  ColumnBuilder column(table, std::move(name));
  for (const std::string& text : texts) column.add(text);
  return std::move(column).finish();
}

}  // namespace

Table edges_from_array(const std::string& name, const NdArray& pairs) {
  require(pairs.shape.size() == 2 && (pairs.shape[0] == 2 || pairs.shape[1] == 2),
          "edges must be an array of [E, 2] or [2, E]");
  const Buffer<double> ids = pairs.to_numbers();
  const int64_t count = std::ssize(ids) / 2;
  const bool interleaved = (pairs.shape[1] == 2) != pairs.column_major;
  const int64_t step = interleaved ? 2 : 1;
  return {name,
          {column_of(name, "from", ids, 0, step, count),
           column_of(name, "to", ids, interleaved ? 1 : count, step, count)}};
}

Table nodes_from_labels(const std::string& name, const NdArray& labels) {
  require(labels.shape.size() == 1 || (labels.shape.size() == 2 && labels.shape[1] > 0),
          "labels must be an array of [nodes] or [nodes, labels]");
  if (labels.type.starts_with("<U")) {
    Column texts = column_of(name, "target", labels.to_texts());
    return {name, {numbered(name, 0, texts.size()), std::move(texts)}};
  }
  Buffer<double> values = labels.to_numbers();
  if (labels.type[1] == 'i') std::ranges::replace(values, -1, NAN);  // as PyG marks a missing class
  const int64_t nodes = labels.shape[0];
  const int64_t width = labels.shape.size() == 1 ? 1 : labels.shape[1];
  Table table = {name, {numbered(name, 0, nodes)}};
  for (int64_t c = 0; c < width && nodes > 0; ++c) {
    table.columns.push_back(column_of(name, width == 1 ? "target" : fmt::format("target {}", c),
                                      values, labels.column_major ? c * nodes : c,
                                      labels.column_major ? 1 : width, nodes));
  }
  return table;
}

Npz::Npz(std::string name, const std::vector<Member>& members) : name_(std::move(name)) {
  for (const Member& member : members) arrays_[member.name.stem()] = member.view();
}

NdArray Npz::at(const std::string& array) const {
  if (has(array)) return parse_npy(arrays_.at(array));
  std::vector<std::string> names;
  for (const auto& [name, bytes] : arrays_) names.push_back(name);
  fail("there is no array {}, only {}", excerpt(array), listed(names));
}

Csr<float> Npz::csr(const std::string& prefix) const {
  require(!has(prefix + "format") || at(prefix + "format").bytes.starts_with("csr"),
          "a sparse matrix must be saved as CSR; call tocsr() first");
  const Buffer<int64_t> shape = at(prefix + "shape").to_integers();
  Csr<float> matrix = {shape.size() == 2 ? shape[1] : -1, at(prefix + "indptr").to_integers()};
  for (const int64_t index : at(prefix + "indices").to_integers()) {
    matrix.indices.push_back(static_cast<int32_t>(std::clamp<int64_t>(index, -1, INT32_MAX)));
  }
  matrix.values = at(prefix + "data").to_matrix().values();
  check_csr(matrix);
  return matrix;
}

Csr<float> Npz::matrix() const {
  return arrays_.size() == 1 ? non_zeros_of(at(arrays_.begin()->first).to_matrix()) : csr("");
}

Table Npz::edges_of(const Csr<float>& adjacency, const Column& ids, bool rows_send) const {
  require(adjacency.rows() == ids.size() && adjacency.cols == ids.size(),
          "the adjacency matrix must be square, with a row for each node");
  std::array<std::vector<int32_t>, 2> ends;
  ColumnBuilder weights(name_, "weight");
  for_each_entry(adjacency, [&](int64_t row, int32_t column, float value) {
    if (value == 0) return;
    ends[rows_send ? 0 : 1].push_back(static_cast<int32_t>(row));
    ends[rows_send ? 1 : 0].push_back(column);
    weights.add(double{value});
  });
  Table edges = {name_, {ids.select(ends[0]), ids.select(ends[1]), std::move(weights).finish()}};
  edges.columns[0].name = "from";
  edges.columns[1].name = "to";
  return edges;
}

RawTables Npz::adjacency() const {
  const Csr<float> matrix = csr("");
  const Column ids = numbered(name_, 0, matrix.rows());
  return {edges_of(matrix, ids, false), false, Table{name_, {ids}}};
}

Column Npz::split_column(int64_t nodes, const std::string& number) const {
  const int64_t chosen = parse_number<int64_t>(number).value_or(0);
  std::vector<std::string> names(nodes);
  for (const std::string split : {"train", "val", "test"}) {
    const Matrix<float> masks = at(split + "_masks").to_matrix();
    require(masks.cols() == nodes, "{}_masks must have a column for each node", split);
    require(chosen >= 0 && chosen < masks.rows(), "its splits are 0 to {}, not {}",
            masks.rows() - 1, chosen);
    for (int64_t node = 0; node < nodes; ++node) {
      if (masks(chosen, node) == 0) continue;
      require(names[node].empty(), "node {} is in two of the masks", node);
      names[node] = split;
    }
  }
  return column_of(name_, "split", names);
}

RawTables Npz::data_set(const TableOptions& options) const {
  RawTables raw;
  Table& nodes =
      raw.nodes.emplace(nodes_from_labels(name_, at(has("labels") ? "labels" : "node_labels")));
  std::vector<std::string> targets;
  for (const Column& column : std::span(nodes.columns).subspan(1)) targets.push_back(column.name);
  raw.implied["target"] = fmt::to_string(fmt::join(targets, ","));
  const auto texts = [&](const char* array) {
    return has(array) && at(array).type.starts_with("<U");
  };
  if (texts("class_names") && targets.size() == 1) {
    const Column names = column_of(name_, "target", at("class_names").to_texts());
    std::vector<int32_t> classes;
    for (const int64_t label : at(has("labels") ? "labels" : "node_labels").to_integers()) {
      require(label < names.size(), "the class {} has no name", label);
      classes.push_back(static_cast<int32_t>(std::max<int64_t>(label, -1)));
    }
    nodes.columns[1] = names.select(classes);
  }
  if (has("train_masks") && options.split != "none" &&
      options.split.find('/') == std::string::npos) {
    nodes.columns.push_back(split_column(nodes.rows(), options.split));
    raw.implied["split"] = "split";
  }

  if (has("adj_indptr")) {
    if (texts("node_names") && at("node_names").shape.at(0) == nodes.rows()) {
      nodes.columns[0] = column_of(name_, "id", at("node_names").to_texts());
    }
    raw.edges = edges_of(csr("adj_"), nodes.columns[0], true);
  } else {
    raw.edges = edges_from_array(name_, at("edges"));
  }
  if (has("attr_indptr")) raw.features = FeatureRows{name_, csr("attr_"), true};
  for (const char* dense : {"attr_matrix", "node_features"}) {
    if (has(dense)) raw.features = FeatureRows{name_, non_zeros_of(at(dense).to_matrix()), true};
  }
  return raw;
}

}  // namespace flashgat
