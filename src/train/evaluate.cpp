#include "data/split.h"
#include "device/device.h"
#include "predict/encode.h"
#include "train/examples.h"
#include "train/figures.h"
#include "train/link_figures.h"

namespace flashgat {
namespace {

void check_fit(const ModelSpec& spec, const Dataset& dataset) {
  require(
      dataset.task() == spec.task,
      "the model and the data disagree on whether a node has one class, several labels or numbers");
  // Unnamed classes are counted from the labels, and a graph need not have them all.
  const int64_t classes = std::ssize(spec.class_names);
  const bool may_lack_some = spec.task == Task::classes && dataset.class_names.empty();
  require(may_lack_some ? dataset.class_count() <= classes : dataset.class_count() == classes,
          "the model has {} classes, but the data has {}", classes, dataset.class_count());
  require(dataset.class_names.empty() || dataset.class_names == spec.class_names,
          "the data's class names differ from the model's, or come in another order");
}

// The raw logits of some nodes, one row each. Where labels are the input, the training nodes among
// them are scored in two halves, each with the other's labels.
Matrix<float> honest_logits(const Model& model, const Dataset& dataset,
                            std::span<const NodeId> nodes, Device device) {
  const ModelSpec& spec = model.spec();
  const NetworkData data =
      encode(spec, RawGraph::of(dataset), encode_edges(spec.encoding, dataset.graph), device);
  check_fit(spec, dataset);
  std::vector<uint8_t> half_of(dataset.example_count());  // 1 or 2 for a training node
  for (size_t i = 0; spec.encoding.label_input && i < dataset.train.size(); ++i) {
    half_of[dataset.train[i]] = 1 + (RandomKey(i).bits() & 1);
  }

  NetworkPass pass(data.backend(), spec.layers, spec.pooling);
  const std::shared_ptr<const float> weights = data.backend().share(model.weights().values());
  Matrix<float> logits(std::ssize(nodes), spec.layers.back().output_width());
  for (const int half : {0, 1, 2}) {
    const auto scored = [&](NodeId node) { return half_of[node] == half; };
    if (std::ranges::none_of(nodes, scored)) continue;
    std::vector<NodeId> shown = dataset.train;
    std::erase_if(shown, scored);
    const NetworkInput input = Problem{spec, data, dataset.labels}.input(nodes, shown);
    const Matrix<float> rows =
        data.backend().fetch(pass.forward({model.weights(), weights.get()}, input));
    for (int64_t i = 0; i < logits.rows(); ++i) {
      if (scored(nodes[i])) std::copy_n(rows.row(input.target_rows[i]), rows.cols(), logits.row(i));
    }
  }
  return logits;
}

void check_level(const Model& model, const Dataset& dataset) {
  dataset.check();
  require(model.spec().level == dataset.level,
          "the model predicts for {}, but the data's examples are {}",
          examples_name(model.spec().level), examples_name(dataset.level));
}

std::vector<NodeId> distinct_labelled(const Dataset& dataset, std::span<const NodeId> nodes) {
  std::vector<NodeId> known = labelled(dataset.labels, nodes);
  std::ranges::sort(known);
  known.erase(std::unique(known.begin(), known.end()), known.end());
  return known;
}

}  // namespace

std::optional<Evaluation> evaluate(const Model& model, const Dataset& dataset,
                                   std::span<const NodeId> nodes, Device device) {
  check_level(model, dataset);
  if (dataset.level == Level::link) return evaluate_links(model, dataset, nodes, device);
  const std::vector<NodeId> known = distinct_labelled(dataset, nodes);
  const Matrix<float> logits = honest_logits(model, dataset, known, device);
  if (known.empty()) return {};
  const std::vector<NodeId> rows = all_rows(std::ssize(known));
  const Targets targets(cpu_backend<float>(), model.spec(),
                        labels_by_row(model.spec(), dataset.labels, known, {rows, logits.rows()}));
  LossTotals totals;
  targets.score(cpu_backend<float>(), logits, &totals);
  return targets.evaluation(totals);
}

std::vector<Figure> report(const Model& model, const Dataset& dataset,
                           std::span<const NodeId> nodes, Device device) {
  check_level(model, dataset);
  if (dataset.level == Level::link) return report_links(model, dataset, nodes, device);
  const std::vector<NodeId> known = distinct_labelled(dataset, nodes);
  const Matrix<float> logits = honest_logits(model, dataset, known, device);
  return known.empty() ? std::vector<Figure>() : figures(model.spec(), dataset, known, logits);
}

}  // namespace flashgat
