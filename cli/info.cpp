#include <fmt/format.h>

#include "data.h"
#include "device/device.h"
#include "flashgat/threads.h"
#include "nn/option_names.h"
#include "predict/spec_json.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

int64_t parameter_count(const ModelSpec& spec) {
  int64_t count = 0;
  for (const LayerOptions& layer : spec.layers) {
    for (const ParameterShape& shape : parameter_shapes(layer)) count += shape.rows * shape.cols;
  }
  return count;
}

std::string describe_layer(const LayerOptions& layer) {
  std::string text =
      layer.score == Score::none
          ? fmt::format("linear, {} inputs, {} outputs", layer.inputs, layer.width)
          : fmt::format("{}, {} inputs, {}×{} {}", name_of(layer.score), layer.inputs, layer.heads,
                        layer.width, layer.average_heads ? "averaged" : "concatenated");
  if (layer.residual != Residual::none)
    text += fmt::format(", {} residual", name_of(layer.residual));
  if (layer.norm != Norm::none) text += fmt::format(", {} norm", name_of(layer.norm));
  if (layer.activation != Activation::none) text += fmt::format(", {}", name_of(layer.activation));
  return text;
}

std::string describe_neighbours(const Encoding& encoding) {
  if (encoding.neighbours == Neighbours::given) return "no loops added";
  if (encoding.neighbours == Neighbours::given_and_self) return "one loop on each node";
  return fmt::format("{}-hop neighbourhoods", encoding.hops);
}

std::string describe_model(const ModelSpec& spec) {
  constexpr size_t kNamesShown = 12;
  std::string text = fmt::format("Model: {} parameters, {} dialect", parameter_count(spec),
                                 name_of(spec.layers.front().initialisation));
  for (size_t i = 0; i < spec.layers.size(); ++i) {
    text += fmt::format("\n  Layer {}: {}", i, describe_layer(spec.layers[i]));
  }
  const Encoding& encoding = spec.encoding;
  text += fmt::format("\n  Input: {} edges, {}, {} features",
                      encoding.directed ? "directed" : "undirected", describe_neighbours(encoding),
                      encoding.normalise_features ? "row-normalised" : "raw");
  if (encoding.log_degree) text += ", log degree";
  if (encoding.label_input) text += ", known labels";
  if (encoding.edge_weights) text += ", edge weights";
  if (const size_t known = encoding.id_input[0].size() + encoding.id_input[1].size())
    text += fmt::format(", the ids of {} nodes", known);
  if (spec.level == Level::link) return text + "\n  Predicts links";
  if (spec.level == Level::graph) text += "\n  Pools each graph before the last layer:";
  for (const Pooling kind : spec.pooling.kinds) text += fmt::format(" {}", name_of(kind));
  const std::vector<std::string>& names = spec.class_names;
  text += fmt::format("\n  {} {}:", names.size(),
                      spec.task == Task::classes      ? "classes"
                      : spec.task == Task::regression ? "numbers"
                                                      : "labels");
  for (size_t c = 0; c < std::min(names.size(), kNamesShown); ++c) text += " " + excerpt(names[c]);
  return names.size() > kNamesShown ? text + " ..." : text;
}

}  // namespace

void info(const Arguments& arguments) {
  Json json = Json::object();
  std::vector<std::string> lines;
  if (arguments.has_data()) {
    Data data(arguments);
    const EncodedTables& encoded = data.fit(0);
    json = to_json(encoded);
    lines.push_back(describe(encoded, arguments.settings.contains("directed")));
  }
  if (!arguments.model.empty()) {
    const ModelSpec spec = Model::load(arguments.model).spec();
    json["model"] = spec_to_json(spec);
    json["model"]["parameters"] = parameter_count(spec);
    lines.push_back(describe_model(spec));
  }
  if (lines.empty()) {
    const std::string_view vectors = cpu_backend<float>().name();
    const std::vector<std::string> gpus = gpu_names();
    json = {{"version", FLASHGAT_VERSION},
            {"instruction_set", vectors},
            {"threads", threads()},
            {"gpus", gpus}};
    lines.push_back(
        fmt::format("flashgat {} on {} threads with {}", FLASHGAT_VERSION, threads(), vectors));
    for (size_t i = 0; i < gpus.size(); ++i)
      lines.push_back(fmt::format("cuda:{} is {}", i, gpus[i]));
  }
  if (arguments.json) return print_json(json);
  for (const std::string& line : lines) print_result(line);
}

}  // namespace flashgat::cli
