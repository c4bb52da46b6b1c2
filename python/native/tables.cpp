// Tables from files or from columns in memory, which meet in the one encoder.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "core/csr.h"
#include "core/text.h"
#include "data/linked_tables.h"
#include "feature_arrays.h"
#include "flashgat/model.h"

namespace flashgat::python {
namespace {

// Whole numbers, other numbers, or each row's place among some texts (−1 for none).
using Coded = std::pair<Input<int64_t, 1>, std::vector<std::string>>;
using Values = std::variant<Input<int64_t, 1>, Input<double, 1>, Coded>;
using Frame = std::vector<std::pair<std::string, Values>>;

template <class Number>
void fill(ColumnBuilder& column, const Input<Number, 1>& numbers) {
  for (const Number number : span_of(numbers)) column.add(number);
}
void fill(ColumnBuilder& column, const Coded& coded) {
  for (const int64_t code : span_of(coded.first))
    column.add(code < 0 ? "" : std::string_view(coded.second.at(code)));
}

Table table_of(const char* name, const Frame& frame) {
  require(!frame.empty(), "{} has no columns", name);
  Table table = {name, std::vector<Column>(frame.size())};
  parallel_for(static_cast<int>(frame.size()), [&](int c) {
    ColumnBuilder column(name, frame[c].first);
    std::visit([&](const auto& values) { fill(column, values); }, frame[c].second);
    table.columns[c] = std::move(column).finish();
  });
  std::set<std::string> names;
  for (const Column& column : table.columns) {
    require(names.insert(column.name).second, "{}: two columns are named {}; rename one", name,
            excerpt(column.name));
    require(column.size() == table.rows(), "the columns of {} differ in length", name);
  }
  return table;
}

Csr<float> sparse(ConstView<float> dense) { return non_zeros_of(dense); }
Csr<float> sparse(const Csr<float>& given) {
  check_csr(given);
  return given;
}

struct Frames {
  std::optional<Frame> edges;
  std::optional<Frame> nodes;
  std::optional<Frame> features;
  std::optional<FeatureArrays> matrix;
};

Tables read(const std::vector<std::filesystem::path>& paths, const Frames& frames,
            const TableSettings& given, const Model* model) {
  const std::string schema = model != nullptr ? model->spec().schema : "";
  const TableSettings settings = Tables::Linked::settings_for(given, schema);
  RawTables raw = read_tables({paths.at(0), paths.at(1), paths.at(2), paths.at(3)},
                              Tables::Linked::reading_options(settings, schema));
  if (frames.edges) raw.edges = table_of("the edges", *frames.edges);
  if (frames.nodes) raw.nodes = table_of("the nodes", *frames.nodes);
  if (frames.features) raw.features = table_of("the features", *frames.features);
  if (frames.matrix) {
    raw.features = FeatureRows{
        "the features", std::visit([](const auto& stored) { return sparse(stored_view(stored)); },
                                   features_of(*frames.matrix))};
  }
  return Tables::Linked::link(std::move(raw), settings, schema);
}

}  // namespace

void bind_tables(nb::module_& module) {
  nb::class_<EncodedTables>(module, "EncodedTables")
      .def_ro("dataset", &EncodedTables::dataset)
      .def_ro("summary", &EncodedTables::summary);
  nb::enum_<TargetUse>(module, "TargetUse")
      .value("ignored", TargetUse::ignored)
      .value("if_present", TargetUse::if_present)
      .value("required", TargetUse::required);
  nb::class_<Tables>(module, "Tables")
      .def_static(
          "read",
          [](const std::vector<std::filesystem::path>& paths, std::optional<Frame> edges,
             std::optional<Frame> nodes, std::optional<Frame> features,
             std::optional<FeatureArrays> matrix, const TableSettings& settings,
             const Model* model) {
            const Frames frames = {std::move(edges), std::move(nodes), std::move(features),
                                   std::move(matrix)};
            const nb::gil_scoped_release released;
            return read(paths, frames, settings, model);
          },
          nb::arg("paths"), nb::arg("edges").none(), nb::arg("nodes").none(),
          nb::arg("features").none(), nb::arg("matrix").none(), nb::arg("settings"),
          nb::arg("model").none())
      .def("fit", &Tables::fit, WithoutGil())
      .def("apply", &Tables::apply, WithoutGil());
  module.def("is_table_bundle", &is_table_bundle);
  module.def("table_options", [] {
    std::map<std::string, std::string> help;
    for (const TableOption& option : table_options()) help[option.name] = option.help;
    return help;
  });
}

}  // namespace flashgat::python
