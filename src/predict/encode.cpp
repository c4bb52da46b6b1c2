#include "predict/encode.h"

#include <cmath>
#include <unordered_map>

#include "device/device.h"
#include "graph/distinct_edges.h"

namespace flashgat {
namespace {

std::span<const float> stored_row(ConstView<float> dense, int64_t row) {
  return {dense.row(row), static_cast<size_t>(dense.cols)};
}
std::span<const float> stored_row(const Csr<float>& sparse, int64_t row) {
  return std::span(sparse.values).subspan(sparse.offsets[row], sparse.row_size(row));
}
int64_t column_at(ConstView<float> /*dense*/, int64_t /*row*/, size_t position) {
  return static_cast<int64_t>(position);
}
int64_t column_at(const Csr<float>& sparse, int64_t row, size_t position) {
  return row_indices(sparse, row)[position];
}
int64_t checked_rows(ConstView<float> dense) {
  require(!dense.column_major, "features must be row-major");
  return dense.rows;
}
int64_t checked_rows(const Csr<float>& sparse) {
  check_csr(sparse);
  return sparse.rows();
}

// Calls emit(row, column, value) for the non-zeros, in order.
template <class Stored, class Emit>
void for_each_feature(const Stored& stored, int64_t rows, bool normalise, const Emit& emit) {
  for (int64_t row = 0; row < rows; ++row) {
    const std::span<const float> values = stored_row(stored, row);
    double total = 0;
    for (const float value : values) total += std::abs(value);
    require(std::isfinite(total), "node {} has a feature that is NaN or infinite", row);
    const double scale = normalise ? 1 / total : 1;
    for (size_t at = 0; at < values.size(); ++at) {
      if (values[at] == 0) continue;
      emit(row, column_at(stored, row, at), static_cast<float>(values[at] * scale));
    }
  }
}

template <class Stored>
NodeFeatures encode_features(const ModelSpec& spec, const Stored& stored, int64_t nodes) {
  const LayerOptions& first = spec.layers.front();
  const int64_t rows = checked_rows(stored);
  const int64_t width = stored.cols;
  const int64_t wanted = first.inputs - added_columns(spec.encoding, spec.task, spec.logit_count());
  require(width == wanted, "the model takes {} features for each node, but the data has {}", wanted,
          width);
  if (width == 0) return NodeFeatures(Matrix<float>(nodes, 0));
  require(rows == nodes, "the graph has {} nodes, but the features have {} rows", nodes, rows);
  if constexpr (std::is_same_v<Stored, ConstView<float>>) {  // so that zeros are read only once
    if (const auto sparse = cpu_backend<float>().compress(stored, kDensestSparse)) {
      return encode_features(spec, *sparse, nodes);
    }
  }
  const auto visit = [&](const auto& emit) {
    for_each_feature(stored, rows, spec.encoding.normalise_features, emit);
  };
  double non_zeros = 0;
  visit([&](int64_t, int64_t, float) { ++non_zeros; });
  if (first.residual != Residual::identity &&
      non_zeros <= kDensestSparse * static_cast<double>(nodes * width)) {
    return NodeFeatures(group_by_row<float>(nodes, width, visit));
  }
  Matrix<float> dense(nodes, width);
  visit([&](int64_t row, int64_t column, float value) { dense(row, column) += value; });
  return NodeFeatures(std::move(dense));
}

// Each encoded edge gets the mean of the given edges that it stands for, or else `fill`.
Matrix<float> encode_edge_values(const Encoding& encoding, const Graph& given, const Graph& encoded,
                                 ConstView<float> values, float fill) {
  require(encoding.neighbours == Neighbours::within_hops && encoding.hops <= 1,
          "a model with edge weights or features attends to direct neighbours only; set hops to 1");
  require(values.rows == given.edge_count(), "the graph has {} edges, but there are values for {}",
          given.edge_count(), values.rows);
  const Adjacency& sorted = encoded.block()->by_receiver();  // an edge's id is its place there
  Matrix<double> sums(sorted.entries(), values.cols);
  std::vector<int32_t> counts(sorted.entries());
  const auto add = [&](NodeId sender, NodeId receiver, const float* row) {
    const std::span<const NodeId> senders = row_indices(sorted, receiver);
    const auto found = std::ranges::lower_bound(senders, sender);
    if (found == senders.end() || *found != sender) return;
    const EdgeId edge = sorted.offsets[receiver] + (found - senders.begin());
    ++counts[edge];
    for (int64_t c = 0; c < values.cols; ++c) sums(edge, c) += row[c];
  };
  for (EdgeId edge = 0; edge < values.rows; ++edge) {
    add(given.senders()[edge], given.receivers()[edge], values.row(edge));
    if (!encoding.directed) add(given.receivers()[edge], given.senders()[edge], values.row(edge));
  }
  Matrix<float> means(sums.rows(), sums.cols(), fill);
  for (int64_t at = 0; at < means.view().size(); ++at) {
    const int32_t count = counts[at / values.cols];
    if (count > 0) means.values()[at] = static_cast<float>(sums.values()[at] / count);
    require(std::isfinite(means.values()[at]), "an edge has a value that is NaN or infinite");
  }
  return means;
}

EdgeValues edge_values_for(const ModelSpec& spec, const RawGraph& raw, const Graph& edges) {
  EdgeValues values;
  if (spec.encoding.edge_weights) {
    require(raw.edge_weights.cols == 1, "the model needs a weight for each edge");
    values.weights = encode_edge_values(spec.encoding, raw.graph, edges, raw.edge_weights, 1);
  }
  if (const int wanted =
          std::ranges::max(spec.layers, {}, &LayerOptions::edge_inputs).edge_inputs) {
    require(raw.edge_features.cols == wanted,
            "the model takes {} features for each edge, but the data has {}", wanted,
            raw.edge_features.cols);
    values.features = encode_edge_values(spec.encoding, raw.graph, edges, raw.edge_features, 0);
  }
  return values;
}

int64_t label_width(Task task, int64_t logits) { return logits + (task == Task::classes ? 0 : 1); }

// A node that the model does not know gets no column.
Csr<float> id_columns(const Encoding& encoding, const RawGraph& raw) {
  std::array<std::unordered_map<std::string_view, int64_t>, 2> column_of;
  int64_t columns = 0;
  for (const int side : {0, 1}) {
    column_of[side].reserve(encoding.id_input[side].size());
    for (const std::string& id : encoding.id_input[side]) column_of[side][id] = columns++;
  }
  Csr<float> ones = {columns};
  for (NodeId node = 0; node < raw.graph.node_count(); ++node) {
    const auto& known = column_of[raw.side(node)];
    if (const auto found = known.find(raw.id(node)); found != known.end())
      ones.indices.push_back(static_cast<int32_t>(found->second));
    ones.offsets.push_back(std::ssize(ones.indices));
  }
  require(ones.entries() > 0,
          "the model has learned its nodes by their ids, and the data has none of them; train it "
          "on this data");
  ones.values.assign(ones.entries(), 1);
  return ones;
}

std::optional<GraphSet> graphs_for(const ModelSpec& spec, const RawGraph& raw, const Graph& edges) {
  if (spec.level != Level::graph) return {};
  if (raw.graph_of_node.empty()) return GraphSet(edges, std::vector<int32_t>(edges.node_count()));
  return GraphSet(edges, raw.graph_of_node);
}

}  // namespace

void RawGraph::check() const {
  const auto fits = [&](const char* name, auto part) {
    require(part.empty() || std::ssize(part) == graph.node_count(),
            "the graph has {} nodes, but {} has {} entries", graph.node_count(), name, part.size());
  };
  fits("node_ids", node_ids);
  fits("side_of_node", side_of_node);
  require(std::ranges::all_of(side_of_node, [](uint8_t side) { return side <= 1; }),
          "a node's side must be 0 or 1");
}

Graph encode_edges(const Encoding& encoding, const Graph& given) {
  if (encoding.neighbours == Neighbours::within_hops && encoding.hops == 1) {
    return neighbours_and_self(given, !encoding.directed);
  }
  Graph graph = encoding.directed ? given : symmetrise(given);
  if (encoding.neighbours == Neighbours::within_hops) return k_hop(graph, encoding.hops);
  if (encoding.neighbours == Neighbours::given_and_self) return with_self_loops(graph);
  return graph;
}

double log_degree(const Graph& encoded, NodeId node, int64_t edges_removed) {
  return std::log(
      std::max<int64_t>(1, encoded.block()->by_receiver().row_size(node) - edges_removed));
}

int64_t added_columns(const Encoding& encoding, Task task, int64_t logits) {
  return (encoding.log_degree ? 1 : 0) + (encoding.label_input ? label_width(task, logits) : 0) +
         std::ssize(encoding.id_input[0]) + std::ssize(encoding.id_input[1]);
}

NetworkData encode(const ModelSpec& spec, const RawGraph& raw, const Graph& edges, Device device,
                   const Csr<float>* shown) {
  raw.check();
  require(spec.level != Level::link || spec.encoding.bipartite != raw.side_of_node.empty(),
          "the model is for links in a graph that is {}bipartite, unlike this one",
          spec.encoding.bipartite ? "" : "not ");
  auto backend = open_backend(device);
  const int64_t nodes = raw.graph.node_count();
  NodeFeatures features = std::visit(
      [&](const auto& stored) { return encode_features(spec, stored_view(stored), nodes); },
      raw.features);
  if (const std::optional<Scaling>& scaling = spec.encoding.log_degree) {
    features = features.beside(group_by_row<float>(nodes, 1, [&](const auto& emit) {
      for (NodeId node = 0; node < nodes; ++node) {
        emit(node, 0, static_cast<float>(scaling->standardise(log_degree(edges, node))));
      }
    }));
  }
  if (shown != nullptr) features = features.beside(*shown);
  if (!spec.encoding.id_input[0].empty())
    features = features.beside(id_columns(spec.encoding, raw));
  return {std::move(backend), edges, std::move(features), edge_values_for(spec, raw, edges),
          graphs_for(spec, raw, edges)};
}

Csr<float> label_columns(const ModelSpec& spec, const Labels& labels, int64_t nodes,
                         std::span<const NodeId> shown) {
  const int64_t logits = spec.logit_count();
  const auto* classes = std::get_if<std::vector<int32_t>>(&labels);
  const auto* rows = std::get_if<Matrix<float>>(&labels);
  const bool fits = spec.task == Task::classes
                        ? classes != nullptr && std::ssize(*classes) == nodes
                        : rows != nullptr && rows->rows() == nodes && rows->cols() == logits;
  require(fits || shown.empty(), "the labels do not have the form that the model takes as input");
  return group_by_row<float>(nodes, label_width(spec.task, logits), [&](const auto& emit) {
    for (const NodeId node : shown) {
      if (classes != nullptr) {
        if ((*classes)[node] >= 0 && (*classes)[node] < logits) emit(node, (*classes)[node], 1.0F);
        continue;
      }
      bool any = false;
      for (int64_t c = 0; c < logits; ++c) {
        const double label = (*rows)(node, c);
        if (std::isnan(label)) continue;
        any = true;
        emit(node, c,
             static_cast<float>(spec.targets.empty() ? 2 * label - 1
                                                     : spec.targets[c].standardise(label)));
      }
      if (any) emit(node, logits, 1.0F);
    }
  });
}

}  // namespace flashgat
