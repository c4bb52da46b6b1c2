#include "flashgat/explain.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "io/file.h"

namespace flashgat::python {
namespace {

void save_attention(const Predictor& predictor, const std::vector<std::string>& ids,
                    const std::vector<int32_t>& examples, int top,
                    const std::filesystem::path& path) {
  AtomicFile file(path);
  write_attention(predictor, ids, {examples, top},
                  [&](std::string_view text) { file.write(text); });
  file.commit();
}

std::string page_of(const Model& model, const Dataset& dataset, const std::string& title,
                    const std::vector<std::string>& summary,
                    const std::map<std::string, std::map<std::string, double>>& of_training,
                    const std::vector<int32_t>& examples, const std::string& device) {
  PageOptions options = {title, summary, {}, examples, Device::named(device)};
  options.figures = report(model, dataset, dataset.test, options.device);
  for (Figure& figure : options.figures) {
    // The baseline stands only beside the score that it was trained with.
    const auto found = of_training.find(figure.name);
    if (found != of_training.end() && found->second.contains("without_graph") &&
        found->second.at("model") == figure.model)
      figure.without_graph = found->second.at("without_graph");
  }
  return report_page(model, dataset, options);
}

}  // namespace

void bind_explain(nb::module_& module) {
  nb::class_<Influence>(module, "Influence")
      .def_ro("sender", &Influence::sender)
      .def_ro("receiver", &Influence::receiver)
      .def_ro("attention", &Influence::attention)
      .def_ro("rollout", &Influence::rollout)
      .def_ro("change", &Influence::change);
  nb::class_<HeadEntropy>(module, "HeadEntropy").def_ro("mean", &HeadEntropy::mean);
  module.def(
      "influences",
      [](const Predictor& predictor, int32_t example) { return explain(predictor, example).edges; },
      WithoutGil());
  module.def("attention_entropy", &attention_entropy, WithoutGil());
  module.def("save_attention", &save_attention, WithoutGil());
  module.def("report_page", &page_of, WithoutGil());
  module.def("write_text", [](const std::filesystem::path& path, const std::string& text) {
    AtomicFile file(path);
    file.write(text);
    file.commit();
  });
}

}  // namespace flashgat::python
