#include "train/training_data.h"

#include <map>

#include "data/scaling.h"
#include "device/device.h"
#include "io/stored.h"
#include "predict/encode.h"
#include "train/recipe_options.h"

namespace flashgat {
namespace {

using Classes = std::vector<int32_t>;

const Recipe& checked(const Dataset& dataset, const Recipe& recipe) {
  dataset.check();
  check_recipe(recipe);
  return recipe;
}

Encoding edge_encoding(const Recipe& recipe) {
  return {recipe.directed, Neighbours::within_hops, recipe.hops, recipe.normalise_features};
}

template <class Value>
Scaling fit_to_training_nodes(const Dataset& dataset, const Value& value) {
  std::vector<double> values;
  for (const NodeId node : dataset.train) values.push_back(value(node));
  return fit_scaling(values);
}

ModelSpec spec_for(const Dataset& dataset, const Recipe& recipe, const Graph& edges) {
  ModelSpec spec = {{}, edge_encoding(recipe), dataset.task(), dataset.class_names};
  spec.schema = dataset.schema;
  const int64_t logits = dataset.class_count();
  const auto validates = [&](int32_t label) {
    return std::ranges::any_of(dataset.validation, [&](NodeId node) {
      return std::get<Classes>(dataset.labels)[node] == label;
    });
  };
  if (recipe.auc && spec.task == Task::classes && logits == 2 && validates(0) == validates(1)) {
    spec.metric = Metric::roc_auc;
  }
  for (int64_t c = 0; dataset.regression && c < logits; ++c) {
    const auto& targets = std::get<Matrix<float>>(dataset.labels);
    spec.targets.push_back(fit_to_training_nodes(dataset, [&](NodeId n) { return targets(n, c); }));
  }

  Encoding& encoding = spec.encoding;
  encoding.edge_weights = dataset.edge_weights.cols() > 0;
  encoding.label_input =
      recipe.label_input == LabelInput::always ||
      (recipe.label_input == LabelInput::without_features && dataset.feature_count() == 0);
  if (recipe.log_degree) {
    encoding.log_degree =
        fit_to_training_nodes(dataset, [&](NodeId n) { return log_degree(edges, n); });
  }
  const int64_t inputs = dataset.feature_count() + added_columns(encoding, spec.task, logits);
  require<UsageError>(
      inputs > 0,
      "the data has no features; use the general recipe, or set label-input or log-degree");
  spec.layers = recipe_layers(recipe, {inputs, logits, dataset.edge_features.cols()});
  return spec;
}

// Each class's examples together weigh the same.
std::shared_ptr<const float> balanced_weights(const Backend<float>& backend, const Dataset& dataset,
                                              std::span<const NodeId> nodes) {
  require<UsageError>(dataset.task() == Task::classes,
                      "class-weights needs a target with one class for each node");
  std::vector<int64_t> counts(dataset.class_count());
  for (const NodeId node : nodes) {
    if (const int32_t label = std::get<Classes>(dataset.labels)[node]; label >= 0) ++counts[label];
  }
  const int64_t present = std::ssize(counts) - std::ranges::count(counts, 0);
  const auto weights = std::make_shared<std::vector<float>>();
  for (const int64_t count : counts)
    weights->push_back(static_cast<float>(ratio(std::ssize(nodes), present * count)));
  return backend.share<float>(*weights, weights);
}

std::vector<std::vector<NodeId>> by_graph(const Dataset& dataset) {
  std::map<int32_t, std::vector<NodeId>> groups;
  for (const NodeId node : dataset.train) groups[dataset.graph_of_node[node]].push_back(node);
  std::vector<std::vector<NodeId>> graphs;
  graphs.reserve(groups.size());
  for (auto& [id, nodes] : groups) graphs.push_back(std::move(nodes));
  return graphs;
}

void add(Checksum& sum, ConstView<float> dense) {
  for (int64_t row = 0; row < dense.rows; ++row) sum.add(std::span(dense.row(row), dense.cols));
}
void add(Checksum& sum, const Csr<float>& sparse) {
  sum.add<int64_t>(sparse.offsets);
  sum.add<int32_t>(sparse.indices);
  sum.add<float>(sparse.values);
}

std::string checksum_of(const Dataset& dataset, const Graph& edges) {
  Checksum sum;
  sum.add(edges.senders());
  sum.add(edges.receivers());
  sum.add<int32_t>(dataset.graph_of_node);
  std::visit([&](const auto& stored) { add(sum, stored_view(stored)); }, dataset.features);
  add(sum, dataset.edge_weights);
  add(sum, dataset.edge_features);
  const auto* classes = std::get_if<Classes>(&dataset.labels);
  for (const std::vector<NodeId>* nodes : {&dataset.train, &dataset.validation}) {
    sum.add<NodeId>(*nodes);
    for (const NodeId node : *nodes) {
      if (classes != nullptr) sum.add(std::span(*classes).subspan(node, 1));
      if (classes == nullptr)
        add(sum, std::get<Matrix<float>>(dataset.labels).view().row_range(node, 1));
    }
  }
  return sum.text();
}

}  // namespace

TrainingData::TrainingData(const Dataset& dataset, const Recipe& recipe, Device device)
    : recipe(checked(dataset, recipe)),
      edges(encode_edges(edge_encoding(recipe), dataset.graph)),
      spec(spec_for(dataset, recipe, edges)),
      data(encode(spec, RawGraph::of(dataset), edges, device)),
      second_backend(open_backend(device)),
      checksum(checksum_of(dataset, edges)) {
  const Problem given = {spec, data, dataset.labels};
  const std::vector<NodeId> known = labelled(dataset.labels, dataset.train);
  require(!known.empty(), "no training node has a label");
  validation = Examples::of(given, dataset.validation, known);
  test = Examples::of(given, dataset.test, known);
  require(validation || recipe.stop == Stop::never,
          "early stopping needs validation nodes with labels; give some, or set stop to never");
  if (recipe.class_weights) class_weights = balanced_weights(data.backend(), dataset, known);

  const bool by_graphs = recipe.graphs_per_step > 0 && !dataset.graph_of_node.empty();
  require<UsageError>(!by_graphs || !(spec.encoding.label_input || has_batch_statistics(spec)),
                      "a model with label input or a batch norm trains on the whole graph; set "
                      "graphs-per-step to 0");
  if (by_graphs || spec.encoding.label_input) {
    train_groups = by_graphs ? by_graph(dataset) : std::vector(1, known);
    labels = dataset.labels;
  } else {
    train = Examples::of(given, known, {}, /*for_training=*/true);
  }
}

}  // namespace flashgat
