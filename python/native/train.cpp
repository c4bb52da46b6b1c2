#include "flashgat/train.h"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <chrono>

#include "core/csr.h"
#include "data/json_forms.h"
#include "data/split.h"
#include "feature_arrays.h"

namespace flashgat::python {
namespace {

using Integers = Input<int32_t, 1>;
using LabelArray = std::variant<Integers, Input<float, 2>>;

// Python's side keeps dense features alive.
Dataset from_arrays(std::string name, const Graph& graph, const FeatureArrays& features,
                    const Integers& graph_of_node) {
  return {.name = std::move(name),
          .graph = graph,
          .features = features_of(features),
          .graph_of_node = vector_of(graph_of_node)};
}

void set_labels(Dataset& dataset, const LabelArray& labels, std::vector<std::string> class_names,
                bool regression) {
  const auto* classes = std::get_if<Integers>(&labels);
  dataset.labels = classes != nullptr ? Labels(vector_of(*classes))
                                      : Labels(Matrix<float>(view_of(std::get<1>(labels))));
  dataset.class_names = std::move(class_names);
  dataset.regression = regression;
}

Matrix<float> dense(ConstView<float> features) { return Matrix<float>(features); }
Matrix<float> dense(const Csr<float>& features) {
  Matrix<float> all(features.rows(), features.cols);
  for_each_entry(features,
                 [&](int64_t row, int64_t column, float value) { all(row, column) += value; });
  return all;
}

std::variant<std::vector<int32_t>, Output<float>> labels_of(const Dataset& dataset) {
  if (const auto* classes = std::get_if<0>(&dataset.labels)) return *classes;
  return to_numpy(std::get<Matrix<float>>(dataset.labels));
}

// Notes a Ctrl-C instead of raising it, so that the run can end in good order.
bool asks_to_stop(const std::function<void(Epoch)>& show, const Epoch& epoch) {
  try {
    show(epoch);
    return false;
  } catch (const nb::python_error& error) {
    const nb::gil_scoped_acquire acquired;
    if (!error.matches(PyExc_KeyboardInterrupt)) throw;
    return true;
  }
}

// Calling Python is also what lets Ctrl-C through. It can wait 5 ms for the GIL, which is longer
// than an epoch, so it is done only now and then.
Trained train(const Dataset& dataset, const Recipe& recipe, std::string_view device,
              RunOptions options, const std::function<void(Epoch)>& on_progress) {
  using Clock = std::chrono::steady_clock;
  Clock::time_point due = Clock::now();
  bool stop = false;
  options.on_epoch = [&](const Epoch& epoch) {
    if (stop || Clock::now() < due) return;
    stop = asks_to_stop(on_progress, epoch);
    due = Clock::now() + std::chrono::milliseconds(100);
  };
  options.interrupted = [&] { return stop; };
  return Trainer(dataset, recipe, Device::named(device)).run(options);
}

}  // namespace

void bind_dataset(nb::module_& module) {
  nb::class_<Dataset>(module, "Dataset")
      .def_static("from_arrays", &from_arrays)
      .def_static("of_links",
                  [](const Graph& graph, const FeatureArrays& features, bool bipartite) {
                    return link_dataset(graph, features_of(features), bipartite);
                  })
      .def("set_labels", &set_labels)
      .def("set_splits",
           [](Dataset& dataset, const Integers& train, const Integers& validation,
              const Integers& test) {
             set_splits(dataset, {vector_of(train), vector_of(validation), vector_of(test)});
           })
      .def("deal",
           [](Dataset& dataset, uint64_t seed, int fold, int folds) {
             deal_splits(dataset, {seed, {fold, folds}});
           })
      .def_prop_rw(
          "level", [](const Dataset& dataset) { return std::string(name_of(dataset.level)); },
          [](Dataset& dataset, std::string_view name) {
            dataset.level = from_name<Level>(name, "task");
          })
      .def("set_edge_features",
           [](Dataset& dataset, const Input<float, 2>& values) {
             dataset.edge_features = Matrix<float>(view_of(values));
           })
      .def("edge_features", [](const Dataset& dataset) { return to_numpy(dataset.edge_features); })
      .def_static(
          "load",
          [](std::string_view name, const std::filesystem::path& folder,
             const decltype(DataSource::on_download)& on_download) {
            return load_dataset(name, {folder, on_download});
          },
          WithoutGil())
      .def_ro("name", &Dataset::name)
      .def_ro("class_names", &Dataset::class_names)
      .def_ro("node_ids", &Dataset::node_ids)
      .def_ro("graph_ids", &Dataset::graph_ids)
      .def_ro("side_of_node", &Dataset::side_of_node)
      .def_ro("regression", &Dataset::regression)
      .def_ro("train", &Dataset::train)
      .def_ro("validation", &Dataset::validation)
      .def_ro("test", &Dataset::test)
      .def_ro("graph_of_node", &Dataset::graph_of_node)
      .def("graph", [](const Dataset& dataset) { return dataset.graph; })
      .def("example_count", &Dataset::example_count)
      .def("labels", &labels_of)
      .def("features", [](const Dataset& dataset) {
        return computed([&] {
          return std::visit([](const auto& stored) { return dense(stored_view(stored)); },
                            dataset.features);
        });
      });
}

void bind_train(nb::module_& module) {
  nb::class_<RecipeOption>(module, "RecipeOption")
      .def_ro("name", &RecipeOption::name)
      .def_ro("values", &RecipeOption::values)
      .def_ro("help", &RecipeOption::help)
      .def_ro("is_switch", &RecipeOption::is_switch);
  module.def("recipe_options", &recipe_options);
  nb::class_<Recipe>(module, "Recipe")
      .def_static("load", nb::overload_cast<std::string_view, const Dataset&>(&load_recipe))
      .def("with_settings",
           [](const Recipe& recipe, const RecipeSettings& settings) {
             return with_settings(recipe, settings);
           })
      .def_ro("epochs", &Recipe::epochs);

  nb::class_<Evaluation>(module, "Evaluation")
      .def_ro("loss", &Evaluation::loss)
      .def_ro("score", &Evaluation::score);
  nb::class_<Epoch>(module, "Epoch")
      .def_ro("index", &Epoch::index)
      .def_ro("train_loss", &Epoch::train_loss)
      .def_ro("validation", &Epoch::validation)
      .def_ro("seconds", &Epoch::seconds);
  nb::class_<Trained>(module, "Trained")
      .def_ro("model", &Trained::model)
      .def_ro("history", &Trained::history)
      .def_ro("interrupted", &Trained::interrupted)
      .def_ro("kept_epoch", &Trained::kept_epoch)
      .def_ro("validation", &Trained::validation)
      .def_ro("test", &Trained::test)
      .def_prop_ro("metric", [](const Trained& trained) {
        return metric_name(trained.model.spec().task, trained.model.spec().metric);
      });
  nb::class_<RunOptions>(module, "RunOptions")
      .def(nb::new_([](uint64_t seed, const std::filesystem::path& checkpoint, bool resume) {
        return RunOptions{.seed = seed, .checkpoint = checkpoint, .resume = resume};
      }));
  module.def("train", &train, WithoutGil());

  nb::class_<Figure>(module, "Figure")
      .def_ro("name", &Figure::name)
      .def_ro("model", &Figure::model)
      .def_ro("constant", &Figure::constant);
  module.def(
      "report",
      [](const Model& model, const Dataset& dataset, std::string_view device) {
        return report(model, dataset, dataset.test, Device::named(device));
      },
      WithoutGil());
}

}  // namespace flashgat::python
