#include <numeric>

#include "device/device.h"
#include "io/csv.h"
#include "io/lines.h"
#include "report/entropy.h"
#include "report/field.h"

namespace flashgat {
namespace {

// The rows of one graph or field.
struct AttentionRows {
  const Adjacency& edges;
  std::span<const NodeId> rows;
  std::vector<std::string> cells;  // each row's id
  ConstView<float> edge_weights;
  std::vector<uint8_t> sides;  // each row's, if there are two
  int top;

  void append(int64_t row, size_t layer, ConstView<float> attention, std::string& text) const {
    std::vector<int64_t> entries(edges.row_size(row));
    for (int64_t head = 0; head < attention.cols; ++head) {
      const auto weight = [&](int64_t at) { return attention.row(edges.values[at])[head]; };
      std::iota(entries.begin(), entries.end(), edges.offsets[row]);
      const auto end = top > 0 && top < std::ssize(entries) ? entries.begin() + top : entries.end();
      if (top > 0)
        std::ranges::partial_sort(entries, end, {},
                                  [&](int64_t at) { return std::pair(-weight(at), at); });
      const std::string middle = fmt::format(",{},{},{}", cells[row], layer, head);
      for (const int64_t at : std::span(entries.begin(), end)) {
        text.append(cells[edges.indices[at]]).append(middle);
        append_cell(text, weight(at));
        if (edge_weights) append_cell(text, *edge_weights.row(edges.values[at]));
        text += sides.empty() ? "\n" : sides[row] == 0 ? ",from\n" : ",to\n";
      }
    }
  }
};

}  // namespace

Entropies write_attention(const Predictor& predictor, std::span<const std::string> ids,
                          const AttentionChoice& choice,
                          const std::function<void(std::string_view)>& write) {
  const Predictor::Prepared& prepared = predictor.prepared();
  const int64_t nodes = predictor.graph().node_count();
  require(ids.empty() || std::ssize(ids) == nodes, "the graph has {} nodes, but there are {} ids",
          nodes, ids.size());
  std::vector<NodeId> receivers;
  for (const int32_t& one : choice.examples)
    std::ranges::copy(prepared.nodes_of(one), std::back_inserter(receivers));
  std::ranges::sort(receivers);
  receivers.erase(std::unique(receivers.begin(), receivers.end()), receivers.end());
  std::optional<Field> field =
      receivers.empty() ? std::nullopt : std::optional(Field::of_nodes(prepared, receivers));

  const PlacedFeatures weights = prepared.data.edge_weights().place(cpu_backend<float>());
  AttentionRows table = {field ? field->edges() : predictor.graph().block()->by_receiver(),
                         field ? field->targets() : std::span<const NodeId>(),
                         {},
                         field ? field->edge_weights() : weights.rows.dense,
                         {},
                         choice.top};
  table.cells.reserve(table.edges.cols);
  for (NodeId row = 0; row < table.edges.cols; ++row) {
    const NodeId node = field ? field->node(row) : row;
    table.cells.push_back(ids.empty() ? std::to_string(node) : csv_cell(ids[node]));
    if (prepared.spec().encoding.bipartite) table.sides.push_back(prepared.side_of_node[node]);
  }

  write(fmt::format("source,target,layer,head,attention{}{}\n",
                    table.edge_weights ? ",edge_weight" : "",
                    table.sides.empty() ? "" : ",target_side"));
  Entropies entropies;
  const auto write_layer = [&](size_t layer, ConstView<float> attention) {
    entropies.push_back(layer_entropy(table.edges, attention, table.rows));
    const auto append = [&](int64_t i, std::string& text) {
      table.append(field ? table.rows[i] : i, layer, attention, text);
    };
    write_lines(field ? std::ssize(table.rows) : nodes,
                attention.size() / std::max<int64_t>(table.edges.rows(), 1), append, write);
  };
  if (field) field->run({write_layer, true});
  if (!field) prepared.watch_attention(true, write_layer);
  return entropies;
}

}  // namespace flashgat
