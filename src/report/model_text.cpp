#include "report/model_text.h"

#include <fmt/format.h>

#include "nn/network.h"
#include "nn/option_names.h"

namespace flashgat {
namespace {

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

std::string describe_input(const Encoding& encoding) {
  std::string text = fmt::format(
      "Input: {} edges, {}, {} features", encoding.directed ? "directed" : "undirected",
      describe_neighbours(encoding), encoding.normalise_features ? "row-normalised" : "raw");
  if (encoding.log_degree) text += ", log degree";
  if (encoding.label_input) text += ", known labels";
  if (encoding.edge_weights) text += ", edge weights";
  const size_t known = encoding.id_input[0].size() + encoding.id_input[1].size();
  return known > 0 ? fmt::format("{}, the ids of {} nodes", text, known) : text;
}

std::string describe_output(const ModelSpec& spec) {
  constexpr size_t kNamesShown = 12;
  if (spec.level == Level::link) return "Predicts links";
  const std::vector<std::string>& names = spec.class_names;
  std::string text = fmt::format("{} {}:", names.size(),
                                 spec.task == Task::classes      ? "classes"
                                 : spec.task == Task::regression ? "numbers"
                                                                 : "labels");
  for (size_t c = 0; c < std::min(names.size(), kNamesShown); ++c)
    text.append(" ").append(excerpt(names[c]));
  return names.size() > kNamesShown ? text + " ..." : text;
}

}  // namespace

int64_t parameter_count(const ModelSpec& spec) {
  int64_t count = 0;
  for (const LayerOptions& layer : spec.layers) {
    for (const ParameterShape& shape : parameter_shapes(layer)) count += shape.rows * shape.cols;
  }
  return count;
}

std::vector<std::string> describe_model(const ModelSpec& spec) {
  std::vector lines = {fmt::format("{} parameters, {} dialect", parameter_count(spec),
                                   name_of(spec.layers.front().initialisation))};
  for (size_t i = 0; i < spec.layers.size(); ++i) {
    if (spec.level == Level::graph && i + 1 == spec.layers.size()) {
      lines.emplace_back("Pooling:");
      for (const Pooling kind : spec.pooling.kinds)
        lines.back() += fmt::format(" {}", name_of(kind));
    }
    lines.push_back(fmt::format("Layer {}: {}", i, describe_layer(spec.layers[i])));
    const size_t hop = hops_of(std::span(spec.layers).first(i));
    if (spec.layers[i].score != Score::none && hop != i)
      lines.back() += fmt::format(" (attention layer {})", hop);
  }
  lines.push_back(describe_input(spec.encoding));
  lines.push_back(describe_output(spec));
  return lines;
}

}  // namespace flashgat
