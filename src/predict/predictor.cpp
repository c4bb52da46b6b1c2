#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/device.h"
#include "predict/prepared.h"

namespace flashgat {
namespace {

using Prepared = Predictor::Prepared;
using Chosen = std::optional<std::span<const NodeId>>;  // all, unless some are given
enum class Rows { logits, embeddings };

Matrix<float> rows_of_nodes(const Prepared& p, Rows wanted, Chosen nodes) {
  const auto layers =
      std::span(p.spec().layers).first(p.spec().layers.size() - (wanted == Rows::logits ? 0 : 1));
  require(!layers.empty(), "a model of one layer has no embeddings");
  if (nodes && nodes->empty()) return {0, layers.back().output_width()};
  const auto turn = p.data.backend().hold();
  const size_t hops = hops_of(layers);
  const NetworkInput input =
      nodes && hops > 0
          ? p.data.around(hops, *nodes)
          : p.data.whole(std::max<size_t>(hops, 1), nodes.value_or(std::span<const NodeId>()));
  NetworkPass pass(p.data.backend(), layers);
  Matrix<float> rows = p.data.backend().fetch(pass.forward(p.placed_weights(), input));
  if (nodes) rows = select_rows(rows, input.target_rows);
  return rows;
}

Matrix<float> rows_of_graphs(const Prepared& p, Rows wanted, Chosen chosen) {
  const Backend<float>& backend = p.data.backend();
  const std::vector<LayerOptions>& layers = p.spec().layers;
  const std::vector<int32_t> all = all_rows(chosen ? 0 : p.data.graphs().count());
  const std::span<const int32_t> graphs = chosen.value_or(all);
  Matrix<float> rows(std::ssize(graphs),
                     wanted == Rows::logits ? layers.back().output_width() : layers.back().inputs);
  const GraphParts parts = p.data.parts(graphs);
  parallel_for(parts.tasks, [&](int task) {
    const auto turn = backend.hold();
    NetworkPass pass(backend, layers, p.spec().pooling);
    for (const std::span<const int32_t> part : parts.of(task)) {
      const NetworkInput input = p.data.of_graphs(hops_of(layers), part);
      const ConstView<float> logits = pass.forward(p.placed_weights(), input);
      const ConstView<float> found = wanted == Rows::logits ? logits : pass.pooled();
      backend.download(found.data, rows.row(part.data() - graphs.data()),
                       found.size() * sizeof(float));
    }
  });
  return rows;
}

Matrix<float> rows_of_links(const Prepared& p, Rows wanted, Chosen nodes) {
  require<UsageError>(wanted != Rows::logits,
                      "a model of links scores pairs of nodes; ask for link_logits or top_links");
  if (!nodes) return p.links().embeddings();
  for (const NodeId node : *nodes) check_node(p.data.graph(), node);
  return select_rows(p.links().embeddings(), *nodes);
}

Matrix<float> rows_of(const Prepared& p, Rows wanted, Chosen chosen) {
  const Level level = p.spec().level;
  Matrix<float> rows = (level == Level::node    ? rows_of_nodes
                        : level == Level::graph ? rows_of_graphs
                                                : rows_of_links)(p, wanted, chosen);
  const std::vector<Scaling>& targets = p.spec().targets;
  for (size_t at = 0; wanted == Rows::logits && !targets.empty() && at < rows.values().size(); ++at)
    rows.values()[at] = static_cast<float>(targets[at % targets.size()].restore(rows.values()[at]));
  return rows;
}

}  // namespace

Predictor::Predictor(const Model& model, const Graph& graph, const Features& features,
                     Device device)
    : prepared_(std::make_shared<Prepared>(model, RawGraph{graph, features}, nullptr, device)) {}

Predictor::Predictor(const Model& model, const Dataset& dataset, Device device)
    : prepared_(std::make_shared<Prepared>(model, RawGraph::of(dataset), &dataset, device)) {}

Matrix<float> Predictor::logits() const { return rows_of(*prepared_, Rows::logits, {}); }
Matrix<float> Predictor::logits(std::span<const NodeId> nodes) const {
  return rows_of(*prepared_, Rows::logits, nodes);
}

Matrix<float> Predictor::embeddings() const { return rows_of(*prepared_, Rows::embeddings, {}); }
Matrix<float> Predictor::embeddings(std::span<const NodeId> nodes) const {
  return rows_of(*prepared_, Rows::embeddings, nodes);
}
Matrix<float> Predictor::node_embeddings() const {
  return prepared_->spec().level == Level::graph ? rows_of_nodes(*prepared_, Rows::embeddings, {})
                                                 : embeddings();
}

std::vector<float> Predictor::link_logits(std::span<const NodeId> nodes,
                                          std::span<const NodeId> others) const {
  return prepared_->links().logits(
      Graph(graph().node_count(), {nodes.begin(), nodes.end()}, {others.begin(), others.end()}));
}

std::vector<Link> Predictor::top_links(int count, std::span<const NodeId> nodes) const {
  return prepared_->links().top(count, nodes, prepared_->known_links(), prepared_->side_of_node);
}

const Graph& Predictor::graph() const { return prepared_->data.graph(); }

std::vector<Matrix<float>> Predictor::attention() const {
  std::vector<Matrix<float>> attention;
  prepared_->watch_attention(false, [&](size_t, ConstView<float> layer) {
    attention.push_back(cpu_backend<float>().fetch(layer));
  });
  return attention;
}

Matrix<float> probabilities(Task task, Matrix<float> logits) {
  if (task == Task::regression) return logits;
  for (int64_t r = 0; r < logits.rows() && logits.cols() > 0; ++r) {
    const std::span<float> row(logits.row(r), logits.cols());
    if (task == Task::multi_label) {
      for (float& value : row) value = 1 / (1 + std::exp(-value));
      continue;
    }
    const float largest = std::ranges::max(row);
    float total = 0;
    for (float& value : row) total += value = std::exp(value - largest);
    for (float& value : row) value /= total;
  }
  return logits;
}

std::vector<int> predicted_classes(Task task, std::span<const float> logits) {
  if (task == Task::classes) {
    return {static_cast<int>(std::ranges::max_element(logits) - logits.begin())};
  }
  std::vector<int> labels;
  for (int label = 0; label < std::ssize(logits); ++label) {
    if (logits[label] > 0) labels.push_back(label);
  }
  return labels;
}

}  // namespace flashgat
