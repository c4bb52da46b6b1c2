#include <fmt/format.h>

#include "data/json_forms.h"
#include "data/link_pairs.h"
#include "predict/prepared.h"
#include "report/model_text.h"
#include "report/page_parts.h"
#include "report/page_template.h"
#include "train/link_examples.h"

namespace flashgat {
namespace {

using nlohmann::json;

// As `evaluate` has it: without held-out links, and with only the training labels as input.
Predictor as_evaluated(const Model& model, const Dataset& dataset, Device device) {
  Dataset shown = {.class_names = dataset.class_names};
  if (model.spec().encoding.label_input) {
    shown.labels =
        labels_by_row({}, dataset.labels, dataset.train, {dataset.train, dataset.example_count()});
  }
  return Predictor(
      std::make_shared<Predictor::Prepared>(model, VisibleGraph(dataset).raw(), &shown, device));
}

json curves_of(const LearningCurves& curves) {
  constexpr int64_t kMostPoints = 1500;
  json points = json::array();
  const int64_t step = 1 + curves.epochs.rows() / kMostPoints;
  for (int64_t epoch = 0; epoch < curves.epochs.rows(); ++epoch) {
    if (epoch % step != 0 && epoch != curves.kept_epoch && epoch + 1 != curves.epochs.rows())
      continue;
    const float* row = curves.epochs.row(epoch);
    points.push_back({epoch, rounded(row[0]), rounded(row[1]), rounded(row[2])});
  }
  return {{"points", points}, {"kept", curves.kept_epoch}};
}

json scores_of(std::span<const Figure> figures) {
  json scores = json::array();
  for (const Figure& one : figures) {
    scores.push_back({{"name", metric_label(one.name)},
                      {"model", one.model},
                      {"without_graph", one.without_graph},
                      {"constant", one.constant}});
  }
  return scores;
}

json counts_of(const Dataset& dataset) {
  json counts = json::array();
  if (dataset.level == Level::graph) counts.push_back({"graphs", dataset.example_count()});
  counts.push_back({"nodes", dataset.graph.node_count()});
  counts.push_back({"edge rows", dataset.graph.edge_count()});
  counts.push_back({"features", dataset.feature_count()});
  const bool links = dataset.level == Level::link;
  const auto count = [&](const std::vector<int32_t>& split) {
    return links ? pairs_of(dataset, split).edge_count() : std::ssize(split);
  };
  counts.push_back({fmt::format("training {}", links ? "pairs" : examples_name(dataset.level)),
                    count(dataset.train)});
  counts.push_back({"for validation", count(dataset.validation)});
  counts.push_back({"for testing", count(dataset.test)});
  return counts;
}

// The names of the outputs that some example has, by their numbers.
json names_used(const ModelSpec& spec, const json& examples) {
  json names = json::object();
  for (const json& example : examples) {
    for (const std::string key : {"output", "truth"}) {
      if (!example.contains(key) || spec.level == Level::link ||
          (key == "truth" && spec.task != Task::classes))
        continue;
      const size_t output = example[key];
      names[std::to_string(output)] =
          shortened(spec.class_names.at(output), spec.class_names.size() > 300 ? 16 : 300);
    }
  }
  return names;
}

}  // namespace

std::string script_text(const json& value) {
  std::string text;
  for (const char c : value.dump(-1, ' ', false, json::error_handler_t::replace)) {
    if (c == '<') text += "\\u003c";
    if (c != '<') text += c;
  }
  return text;
}

std::string report_page(const Model& model, const Dataset& dataset, const PageOptions& options) {
  const ModelSpec& spec = model.spec();
  // This also finds whether the data fits the model.
  const std::vector<Figure> figures = options.figures.empty()
                                          ? report(model, dataset, dataset.test, options.device)
                                          : options.figures;
  const Predictor predictor = as_evaluated(model, dataset, options.device);
  const PageSource source = {spec, dataset, predictor};
  json page = {{"title", shortened(options.title.empty() ? dataset.name : options.title)},
               {"level", name_of(spec.level)},
               {"task", name_of(spec.task)},
               {"metric", metric_label(metric_name(spec.task, spec.metric))},
               {"directed", spec.encoding.directed},
               {"hops", spec.encoding.hops},
               {"outputs", spec.class_names.size()},
               {"note", options.note},
               {"bipartite", !dataset.side_of_node.empty()},
               {"counts", counts_of(dataset)},
               {"summary", options.summary},
               {"model", describe_model(spec)},
               {"curves", curves_of(model.curves())},
               {"scores", scores_of(figures)},
               {"outcomes", test_outcomes(source)}};
  add_explorer(source, options.examples, page);
  page["names"] = names_used(spec, page["examples"]);

  constexpr std::string_view kPlace = "/* data */";
  std::string html(page_template());
  return html.replace(html.find(kPlace), kPlace.size(), script_text(page));
}

}  // namespace flashgat
