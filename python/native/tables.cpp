// Tables from files or from columns in memory, which meet in the one encoder.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "core/parallel.h"
#include "core/text.h"
#include "data/json_forms.h"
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

// Each is in the order: edges, nodes, features, graphs, to-nodes. A last path is the bundle's.
using Frames = std::vector<std::optional<Frame>>;
using Paths = std::vector<std::filesystem::path>;

Tables read(const Paths& paths, const Frames& frames, const std::optional<FeatureArrays>& matrix,
            const TableSettings& given, const Model* model) {
  const std::string schema = model != nullptr ? model->spec().schema : "";
  const TableSettings settings = Tables::Linked::settings_for(given, schema);
  RawTables raw =
      read_tables({paths.at(0), paths.at(1), paths.at(2), paths.at(5), paths.at(3), paths.at(4)},
                  Tables::Linked::reading_options(settings, schema));
  const auto fill_in = [&](auto& part, size_t place, const char* name) {
    if (const std::optional<Frame>& frame = frames.at(place)) part = table_of(name, *frame);
  };
  fill_in(raw.edges, 0, "the edges");
  fill_in(raw.nodes, 1, "the nodes");
  fill_in(raw.features, 2, "the features");
  fill_in(raw.graphs, 3, "the graphs");
  fill_in(raw.to_nodes, 4, "the to-nodes");
  if (matrix) raw.features = FeatureRows{"the features", sparse_copy(features_of(*matrix))};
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
      .value("split_if_present", TargetUse::split_if_present)
      .value("required", TargetUse::required);
  nb::class_<Tables>(module, "Tables")
      .def_static("read", &read, nb::arg("paths"), nb::arg("frames"), nb::arg("matrix").none(),
                  nb::arg("settings"), nb::arg("model").none(), WithoutGil())
      .def_static(
          "of",
          [](const Dataset& dataset, const TableSettings& settings, const Model* model) {
            return Tables::of(dataset, settings, model != nullptr ? model->spec().schema : "");
          },
          nb::arg("dataset"), nb::arg("settings"), nb::arg("model").none(), WithoutGil())
      .def(
          "fit",
          [](const Tables& tables, uint64_t seed, int fold, int folds) {
            return tables.fit(seed, {fold, folds});
          },
          WithoutGil())
      .def("apply", &Tables::apply, WithoutGil());
  module.def("is_table_bundle", &is_table_bundle);
  module.def("is_named_dataset", [](const std::string& name) { return is_named_dataset(name); });
  module.def("parse_task", [](const std::string& words) {
    const TableOptions options = TableOptions::of({{"task", words}});
    return std::pair(options.level ? std::string(name_of(*options.level)) : "",
                     options.task ? std::string(name_of(*options.task)) : "");
  });
  module.def("table_options", [] {
    std::map<std::string, std::string> help;
    for (const TableOption& option : table_options()) help[option.name] = option.help;
    return help;
  });
}

}  // namespace flashgat::python
