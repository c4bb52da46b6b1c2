#include <algorithm>
#include <cmath>
#include <numeric>

#include "flashgat/model.h"
#include "nn/network.h"
#include "predict/encode.h"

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
  Model model;
  NetworkData data;
  std::shared_ptr<const float> weights = data.backend().share<float>(model.weights().values());

  // The output of the first `depth` layers, for all nodes unless some are given.
  Matrix<float> run(size_t depth, std::optional<std::span<const NodeId>> nodes) const {
    require(depth > 0, "a model of one layer has no embeddings");
    const std::span<const LayerOptions> layers = std::span(model.spec().layers).first(depth);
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
    const std::vector<Scaling>& targets = model.spec().targets;
    for (size_t at = 0; depth == this->depth() && !targets.empty() && at < rows.values().size();
         ++at) {
      const Scaling& scaling = targets[at % targets.size()];
      rows.values()[at] = static_cast<float>(rows.values()[at] * scaling.deviation + scaling.mean);
    }
    return rows;
  }
  size_t depth() const { return model.spec().layers.size(); }
  PlacedWeights<const float> placed_weights() const { return {model.weights(), weights.get()}; }
};

Predictor::Predictor(const Model& model, const Graph& graph, const Features& features,
                     Device device)
    : prepared_(
          new Prepared{model, encode_showing(model.spec(), {graph, features}, nullptr, device)}) {}

Predictor::Predictor(const Model& model, const Dataset& dataset, Device device)
    : prepared_(new Prepared{
          model, encode_showing(model.spec(), RawGraph::of(dataset), &dataset, device)}) {}

Matrix<float> Predictor::logits() const { return prepared_->run(prepared_->depth(), {}); }
Matrix<float> Predictor::logits(std::span<const NodeId> nodes) const {
  return prepared_->run(prepared_->depth(), nodes);
}

Matrix<float> Predictor::embeddings() const { return prepared_->run(prepared_->depth() - 1, {}); }
Matrix<float> Predictor::embeddings(std::span<const NodeId> nodes) const {
  return prepared_->run(prepared_->depth() - 1, nodes);
}

const Graph& Predictor::graph() const { return prepared_->data.graph(); }

std::vector<Matrix<float>> Predictor::attention() const {
  const Prepared& p = *prepared_;
  const Backend<float>& backend = p.data.backend();
  const auto turn = backend.hold();
  const size_t hops = hops_of(p.model.spec().layers);
  std::vector<Array<float>> placed(hops);
  NetworkPass(backend, p.model.spec().layers)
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
