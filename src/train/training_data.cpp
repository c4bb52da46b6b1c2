#include "train/training_data.h"

#include <set>

#include "data/link_pairs.h"
#include "data/scaling.h"
#include "device/device.h"
#include "io/stored.h"
#include "predict/encode.h"
#include "train/recipe_options.h"

namespace flashgat {
namespace {

using Classes = std::vector<int32_t>;

const Dataset& checked(const Dataset& dataset, const Recipe& recipe) {
  dataset.check();
  check_recipe(recipe);
  return dataset;
}

Encoding edge_encoding(const Recipe& recipe) {
  return {recipe.directed, Neighbours::within_hops, recipe.hops, recipe.normalise_features};
}

template <class Value>
Scaling fit_to(std::span<const int32_t> rows, const Value& value) {
  std::vector<double> values;
  for (const int32_t row : rows) values.push_back(value(row));
  return fit_scaling(values);
}

// ROC AUC where it is wanted, unless validation has labels but cannot tell it from them.
Metric metric_for(const Dataset& dataset, const Recipe& recipe) {
  if (dataset.level == Level::link) return Metric::roc_auc;
  const auto* classes = std::get_if<Classes>(&dataset.labels);
  const bool suits = classes != nullptr ? dataset.class_count() == 2
                                        : dataset.level == Level::graph && !dataset.regression;
  if (!recipe.auc || !suits) return Metric::usual;
  bool any = false;
  for (int64_t c = 0; c < (classes != nullptr ? 1 : dataset.class_count()); ++c) {
    const auto validates = [&](int32_t label) {
      return std::ranges::any_of(dataset.validation, [&](int32_t row) {
        return classes != nullptr
                   ? (*classes)[row] == label
                   : std::get<Matrix<float>>(dataset.labels)(row, c) == static_cast<float>(label);
      });
    };
    if (validates(0) && validates(1)) return Metric::roc_auc;
    any = any || validates(0) || validates(1);
  }
  return any ? Metric::usual : Metric::roc_auc;
}

void give_each_node_a_column(const RawGraph& raw, Encoding& encoding) {
  constexpr size_t kMostBytes = 80'000'000;  // the header of a safetensors file holds 100 MB
  raw.check();
  size_t bytes = 0;
  for (NodeId node = 0; node < raw.graph.node_count(); ++node) {
    bytes += encoding.id_input[raw.side(node)].emplace_back(raw.id(node)).size() + 5;
    require<UsageError>(bytes <= kMostBytes,
                        "a model cannot keep the ids of {} nodes, which are over the limit of 80 "
                        "MB; give the nodes features or shorter ids",
                        raw.graph.node_count());
  }
}

ModelSpec spec_for(const Dataset& dataset, const Recipe& recipe, const Graph& edges) {
  ModelSpec spec = {.encoding = edge_encoding(recipe),
                    .task = dataset.task(),
                    .class_names = dataset.class_names,
                    .metric = metric_for(dataset, recipe),
                    .schema = dataset.schema,
                    .level = dataset.level};
  if (spec.level == Level::link) spec.class_names = {"link"};
  const int64_t logits = dataset.class_count();
  for (int64_t c = 0; spec.task == Task::regression && c < logits; ++c) {
    const auto& targets = std::get<Matrix<float>>(dataset.labels);
    spec.targets.push_back(fit_to(dataset.train, [&](int32_t row) { return targets(row, c); }));
  }
  const std::vector<NodeId> nodes = training_nodes(dataset);
  if (spec.level == Level::graph)
    spec.pooling = {recipe.pooling,
                    std::max(1.0, ratio(std::ssize(nodes), std::ssize(dataset.train)))};

  const auto applies = [&](LabelInput when, Level level) {
    return when == LabelInput::always || (when == LabelInput::without_features &&
                                          dataset.feature_count() == 0 && spec.level == level);
  };
  Encoding& encoding = spec.encoding;
  encoding.bipartite = spec.level == Level::link && !dataset.side_of_node.empty();
  encoding.edge_weights = dataset.edge_weights.cols() > 0;
  encoding.label_input = applies(recipe.label_input, Level::node);
  require<UsageError>(!encoding.label_input || spec.level == Level::node,
                      "label-input is for the labels of nodes");
  if (applies(recipe.id_input, Level::link))
    give_each_node_a_column(RawGraph::of(dataset), encoding);
  if (recipe.log_degree)
    encoding.log_degree = fit_to(nodes, [&](NodeId n) { return log_degree(edges, n); });
  const int64_t inputs = dataset.feature_count() + added_columns(encoding, spec.task, logits);
  require<UsageError>(
      inputs > 0,
      "the data has no features; use the general recipe, or set label-input or log-degree");
  spec.layers = recipe_layers(recipe, {inputs, logits, dataset.edge_features.cols(), spec.level});
  return spec;
}

// Each class's examples together weigh the same.
std::shared_ptr<const float> balanced_weights(const Backend<float>& backend,
                                              const Dataset& dataset) {
  require<UsageError>(dataset.task() == Task::classes,
                      "class-weights needs a target with one class for each node or graph");
  const std::vector<int32_t> nodes = labelled(dataset.labels, dataset.train);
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
  if (dataset.level == Level::link) {  // which negatives are drawn depends on every edge
    sum.add(dataset.graph.senders());
    sum.add(dataset.graph.receivers());
  }
  const auto* classes = std::get_if<Classes>(&dataset.labels);
  for (const std::vector<NodeId>* nodes : {&dataset.train, &dataset.validation}) {
    sum.add<NodeId>(*nodes);
    if (dataset.level == Level::link) continue;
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
    : TrainingData(dataset, recipe, VisibleGraph(checked(dataset, recipe)).raw(), device) {}

TrainingData::TrainingData(const Dataset& dataset, const Recipe& recipe, const RawGraph& visible,
                           Device device)
    : recipe(recipe),
      edges(encode_edges(edge_encoding(recipe), visible.graph)),
      spec(spec_for(dataset, recipe, edges)),
      data(encode(spec, visible, edges, device)),
      second_backend(open_backend(device)),
      checksum(checksum_of(dataset, edges)) {
  if (recipe.class_weights) class_weights = balanced_weights(data.backend(), dataset);
  if (spec.level == Level::link) {
    prepare_links(dataset);
  } else {
    prepare_labelled(dataset);
  }
  require(validation || recipe.stop == Stop::never,
          "early stopping needs validation {}{}; give some, or set stop to never",
          examples_name(spec.level), spec.level == Level::link ? "" : " with labels");
}

void TrainingData::prepare_labelled(const Dataset& dataset) {
  const Problem given = {spec, data, dataset.labels};
  const std::vector<int32_t> known = labelled(dataset.labels, dataset.train);
  require(!known.empty(), "no training {} has a label",
          spec.level == Level::node ? "node" : "graph");
  validation = Examples::of(given, dataset.validation, known);
  test = Examples::of(given, dataset.test, known);

  const bool by_graphs = recipe.graphs_per_step > 0 && !dataset.graph_of_node.empty();
  if (spec.level == Level::node && !by_graphs && !spec.encoding.label_input) {
    train = Examples::of(given, known, {}, /*for_training=*/true);
    feed = [this](RandomKey, int, const auto& step) { step(Batch::of(*train)); };
    return;
  }
  labels = dataset.labels;
  const Problem kept = {spec, data, labels};
  if (by_graphs) {
    std::set<int32_t> graphs;
    for (const int32_t one : known)
      graphs.insert(spec.level == Level::graph ? one : dataset.graph_of_node[one]);
    steps_per_epoch = 1 + (std::ssize(graphs) - 1) / recipe.graphs_per_step;
  }
  if (spec.level == Level::graph) {
    feed = graph_feed(kept, known, recipe.graphs_per_step);
    return;
  }
  require<UsageError>(!by_graphs || !(spec.encoding.label_input || has_batch_statistics(spec)),
                      "a model with label input or a batch norm trains on the whole graph; set "
                      "graphs-per-step to 0");
  feed = by_graphs ? node_group_feed(kept, dataset, recipe.graphs_per_step)
                   : hidden_label_feed(kept, known);
}

void TrainingData::prepare_links(const Dataset& dataset) {
  Graph pairs = pairs_of(dataset, dataset.train);
  require(pairs.edge_count() > 0, "no training edge joins two nodes");
  NonEdges non_edges(dataset);
  validation = link_examples(spec, data, pairs_of(dataset, dataset.validation), non_edges);
  test = link_examples(spec, data, pairs_of(dataset, dataset.test), non_edges);
  feed =
      link_feed({spec, data, labels}, std::move(pairs), std::move(non_edges), recipe.hidden_links);
}

}  // namespace flashgat
