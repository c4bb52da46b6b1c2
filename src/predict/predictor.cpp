#include <algorithm>
#include <cmath>
#include <numeric>

#include "flashgat/model.h"
#include "nn/network.h"
#include "predict/encode.h"
#include "predict/link_scores.h"

namespace flashgat {

namespace {

NetworkData encode_showing(const ModelSpec& spec, const RawGraph& raw, const Dataset* labelled,
                           Device device) {
  const Graph edges = encode_edges(spec.encoding, raw.graph);
  if (!spec.encoding.label_input) return encode(spec, raw, edges, device);
  require<UsageError>(labelled != nullptr,
                      "the model takes the known labels as input; give it a Dataset");
  require(labelled->class_names.empty() || labelled->class_names == spec.class_names,
          "the data's class names differ from the model's, or come in another order");
  std::vector<NodeId> shown(edges.node_count());
  std::iota(shown.begin(), shown.end(), 0);
  const Csr<float> columns = label_columns(spec, labelled->labels, edges.node_count(), shown);
  return encode(spec, raw, edges, device, &columns);
}

}  // namespace

struct Predictor::Prepared {
  using Rows = std::optional<std::span<const NodeId>>;  // all, unless some are given
  enum class Output { logits, embeddings, node_embeddings };

  Prepared(const Model& model, const RawGraph& raw, const Dataset* labelled, Device device)
      : model(model),
        data(encode_showing(model.spec(), raw, labelled, device)),
        given(spec().level == Level::link ? raw.graph : Graph()),
        side_of_node(raw.side_of_node.begin(), raw.side_of_node.end()) {}

  const ModelSpec& spec() const { return model.spec(); }
  PlacedWeights<const float> placed_weights() const { return {model.weights(), weights.get()}; }

  Matrix<float> run(Output output, Rows rows) const {
    if (spec().level == Level::link) return of_links(output, rows);
    Matrix<float> values =
        spec().level == Level::node ? of_nodes(output, rows) : of_graphs(output, rows);
    const std::vector<Scaling>& targets = spec().targets;
    for (size_t at = 0; output == Output::logits && !targets.empty() && at < values.values().size();
         ++at) {
      const Scaling& scaling = targets[at % targets.size()];
      values.values()[at] =
          static_cast<float>(values.values()[at] * scaling.deviation + scaling.mean);
    }
    return values;
  }

  Matrix<float> of_nodes(Output output, Rows nodes) const {
    const auto layers =
        std::span(spec().layers).first(spec().layers.size() - (output == Output::logits ? 0 : 1));
    require(!layers.empty(), "a model of one layer has no embeddings");
    if (nodes && nodes->empty()) return {0, layers.back().output_width()};
    const auto turn = data.backend().hold();
    const size_t hops = hops_of(layers);
    const NetworkInput input =
        nodes && hops > 0
            ? data.around(hops, *nodes)
            : data.whole(std::max<size_t>(hops, 1), nodes.value_or(std::span<const NodeId>()));
    NetworkPass pass(data.backend(), layers);
    Matrix<float> rows = data.backend().fetch(pass.forward(placed_weights(), input));
    if (nodes) rows = select_rows(rows, input.target_rows);
    return rows;
  }

  Matrix<float> of_graphs(Output output, Rows chosen) const {
    if (output == Output::node_embeddings) return of_nodes(output, {});
    std::vector<int32_t> all(chosen ? 0 : data.graphs().count());
    std::iota(all.begin(), all.end(), 0);
    const std::span<const int32_t> graphs = chosen.value_or(all);
    const LayerOptions& last = spec().layers.back();
    Matrix<float> rows(std::ssize(graphs),
                       output == Output::logits ? last.output_width() : last.inputs);
    const GraphParts parts = data.parts(graphs);
    parallel_for(parts.tasks, [&](int task) {
      const auto turn = data.backend().hold();
      NetworkPass pass(data.backend(), spec().layers, spec().pooling);
      for (const std::span<const int32_t> part : parts.of(task)) {
        const NetworkInput input = data.of_graphs(hops_of(spec().layers), part);
        const ConstView<float> logits = pass.forward(placed_weights(), input);
        const ConstView<float> found = output == Output::logits ? logits : pass.pooled();
        data.backend().download(found.data, rows.row(part.data() - graphs.data()),
                                found.size() * sizeof(float));
      }
    });
    return rows;
  }

  Matrix<float> of_links(Output output, Rows nodes) const {
    require<UsageError>(output != Output::logits,
                        "a model of links scores pairs of nodes; ask for link_logits or top_links");
    if (!nodes) return links().embeddings();
    for (const NodeId node : *nodes) check_node(given, node);
    return select_rows(links().embeddings(), *nodes);
  }

  const LinkScores& links() const {
    require<UsageError>(spec().level == Level::link, "this model does not predict links");
    std::call_once(embedded, [&] { link_scores = std::make_unique<LinkScores>(model, data); });
    return *link_scores;
  }
  const Graph& known_links() const {
    std::call_once(symmetrised, [&] { known = symmetrise(given); });
    return known;
  }

  Model model;
  NetworkData data;
  std::shared_ptr<const float> weights = data.backend().share<float>(model.weights().values());

  // For links.
  Graph given;
  std::vector<uint8_t> side_of_node;
  mutable std::once_flag embedded;
  mutable std::unique_ptr<LinkScores> link_scores;
  mutable std::once_flag symmetrised;
  mutable Graph known;
};

Predictor::Predictor(const Model& model, const Graph& graph, const Features& features,
                     Device device)
    : prepared_(std::make_shared<Prepared>(model, RawGraph{graph, features}, nullptr, device)) {}

Predictor::Predictor(const Model& model, const Dataset& dataset, Device device)
    : prepared_(std::make_shared<Prepared>(model, RawGraph::of(dataset), &dataset, device)) {}

Matrix<float> Predictor::logits() const { return prepared_->run(Prepared::Output::logits, {}); }
Matrix<float> Predictor::logits(std::span<const NodeId> nodes) const {
  return prepared_->run(Prepared::Output::logits, nodes);
}

Matrix<float> Predictor::embeddings() const {
  return prepared_->run(Prepared::Output::embeddings, {});
}
Matrix<float> Predictor::embeddings(std::span<const NodeId> nodes) const {
  return prepared_->run(Prepared::Output::embeddings, nodes);
}
Matrix<float> Predictor::node_embeddings() const {
  return prepared_->run(Prepared::Output::node_embeddings, {});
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
  const Prepared& p = *prepared_;
  const Backend<float>& backend = p.data.backend();
  const auto turn = backend.hold();
  const size_t hops = hops_of(p.model.spec().layers);
  std::vector<Array<float>> placed(hops);
  const size_t unpooled = p.spec().layers.size() - (p.spec().level == Level::graph ? 1 : 0);
  NetworkPass(backend, std::span(p.spec().layers).first(unpooled))
      .forward(p.placed_weights(), p.data.whole(hops), {}, placed);
  std::vector<Matrix<float>> attention(hops);
  for (size_t layer = 0; layer < hops; ++layer) {
    attention[layer] = backend.fetch<float>(std::exchange(placed[layer], {}));
  }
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
