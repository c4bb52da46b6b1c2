#include "flashgat/model.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "data/json_forms.h"
#include "device/device.h"
#include "tensors.h"

namespace flashgat::python {
namespace {

// Each layer is a Form of _operands.py with its parameters.
Model from_layers(const std::vector<std::pair<nb::object, Tensors>>& layers, bool self_loops,
                  bool normalise_features, bool multi_label, std::vector<std::string> class_names) {
  ModelSpec spec = {
      .encoding = {.directed = true,
                   .neighbours = self_loops ? Neighbours::given_and_self : Neighbours::given,
                   .normalise_features = normalise_features},
      .task = multi_label ? Task::multi_label : Task::classes,
      .class_names = std::move(class_names)};
  for (const auto& [form, tensors] : layers) spec.layers.push_back(options_of(form, tensors));
  Model model(spec);
  for (size_t i = 0; i < layers.size(); ++i) {
    for (const ParameterShape& shape : parameter_shapes(spec.layers[i])) {
      cpu_backend<float>().rearrange(parameter_of<const float>(layers[i].second, shape),
                                     model.weights()[i][shape.parameter]);
    }
  }
  return model;
}

using Nodes = std::optional<Input<NodeId, 1>>;

Matrix<float> logits(const Predictor& predictor, const Nodes& nodes) {
  return nodes ? predictor.logits(span_of(*nodes)) : predictor.logits();
}

std::vector<Output<float>> attention(const Predictor& predictor) {
  std::vector<Matrix<float>> layers;
  {
    const nb::gil_scoped_release released;
    layers = predictor.attention();
  }
  std::vector<Output<float>> arrays;
  arrays.reserve(layers.size());
  for (Matrix<float>& layer : layers) arrays.push_back(to_numpy(std::move(layer)));
  return arrays;
}

// The nodes and their new neighbours as [2, links], and the logits as [1, links].
std::pair<Output<NodeId>, Output<float>> top_links(const Predictor& predictor, int count,
                                                   const Input<NodeId, 1>& nodes) {
  Matrix<NodeId> ends;
  Output<float> logits = computed([&] {
    const std::vector<Link> links = predictor.top_links(count, span_of(nodes));
    Matrix<float> found(1, std::ssize(links));
    ends.resize(2, found.cols());
    std::ranges::transform(links, ends.row(0), &Link::node);
    std::ranges::transform(links, ends.row(1), &Link::neighbour);
    std::ranges::transform(links, found.row(0), &Link::logit);
    return found;
  });
  return {to_numpy(std::move(ends)), std::move(logits)};
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("load", &Model::load, WithoutGil())
      .def_static("from_layers", &from_layers)
      .def("save", &Model::save, WithoutGil())
      .def("probabilities",
           [](const Model& model, const Input<float, 2>& logits) {
             return computed(
                 [&] { return probabilities(model.spec().task, Matrix<float>(view_of(logits))); });
           })
      .def_prop_ro("class_names", [](const Model& model) { return model.spec().class_names; })
      .def_prop_ro("task",
                   [](const Model& model) { return std::string(name_of(model.spec().task)); })
      .def_prop_ro("level",
                   [](const Model& model) { return std::string(name_of(model.spec().level)); })
      .def_prop_ro("bipartite", [](const Model& model) { return model.spec().encoding.bipartite; })
      .def_prop_ro("from_tables", [](const Model& model) { return !model.spec().schema.empty(); })
      .def_prop_ro("label_input",
                   [](const Model& model) { return model.spec().encoding.label_input; });

  nb::class_<Predictor>(module, "Predictor")
      .def(nb::new_([](const Model& model, const Dataset& dataset, const std::string& device) {
        const nb::gil_scoped_release released;
        return Predictor(model, dataset, Device::named(device));
      }))
      .def(
          "logits",
          [](const Predictor& self, const Nodes& nodes) {
            return computed([&] { return logits(self, nodes); });
          },
          nb::arg("nodes").none())
      .def(
          "embeddings",
          [](const Predictor& self, const Nodes& nodes) {
            return computed(
                [&] { return nodes ? self.embeddings(span_of(*nodes)) : self.embeddings(); });
          },
          nb::arg("nodes").none())
      .def("node_embeddings",
           [](const Predictor& self) { return computed([&] { return self.node_embeddings(); }); })
      .def(
          "link_logits",
          [](const Predictor& self, const Input<NodeId, 1>& nodes, const Input<NodeId, 1>& others) {
            return computed([&] {
              const std::vector<float> logits = self.link_logits(span_of(nodes), span_of(others));
              return Matrix<float>({logits.data(), 1, std::ssize(logits)});
            });
          })
      .def("top_links", &top_links)
      .def("attention", &attention)
      .def("graph", &Predictor::graph);
}

}  // namespace flashgat::python
