#include "data.h"

#include <set>

#include "data/planetoid.h"
#include "data/ppi.h"
#include "io/file.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

namespace fs = std::filesystem;

size_t graph_count(const Dataset& dataset) {
  return std::max<size_t>(
      1, std::set(dataset.graph_of_node.begin(), dataset.graph_of_node.end()).size());
}

}  // namespace

Dataset open_dataset(const Arguments& arguments) {
  std::optional<ProgressBar> bar;
  std::string current;
  const auto on_download = [&](std::string_view file, int64_t done, int64_t total) {
    stop_if_interrupted();
    if (file != current) {
      bar.emplace();
      current = file;
      print_note(fmt::format("Downloading {}", file));
    }
    bar->show(total > 0 ? static_cast<double>(done) / static_cast<double>(total) : 0,
              fmt::format("{} kB", done / 1000));
  };
  return load_dataset(arguments.dataset.empty() ? "cora" : arguments.dataset,
                      {arguments.data_dir, on_download});
}

void check_output(const Arguments& arguments) {
  if (arguments.out.empty()) return;
  const fs::path out = arguments.out;
  const std::string name = out.filename();
  std::error_code ignored;
  bool is_input = fs::exists(out, ignored) &&
                  (!planetoid_name(name).empty() || is_ppi_file(name) || name == "ppi.zip");
  for (const std::string& input : {arguments.model, arguments.recipe, arguments.dataset}) {
    is_input |= fs::is_regular_file(input, ignored) && fs::equivalent(input, out, ignored);
  }
  require<UsageError>(!is_input, "--out {} would overwrite an input; choose another name",
                      arguments.out);
  const AtomicFile trial(out);
}

std::string describe(const Dataset& dataset) {
  const size_t graphs = graph_count(dataset);
  const bool multi_label = std::holds_alternative<Matrix<float>>(dataset.labels);
  return fmt::format(
      "Data set {}: {}{} nodes, {} edges, {} features, {} {}; {} train, {} validation, {} test",
      dataset.name, graphs > 1 ? fmt::format("{} graphs, ", graphs) : "",
      dataset.graph.node_count(), dataset.graph.edge_count(), dataset.feature_count(),
      dataset.class_count(), multi_label ? "labels" : "classes", dataset.train.size(),
      dataset.validation.size(), dataset.test.size());
}

Json to_json(const Dataset& dataset) {
  return {{"dataset", dataset.name},
          {"graphs", graph_count(dataset)},
          {"nodes", dataset.graph.node_count()},
          {"edges", dataset.graph.edge_count()},
          {"features", dataset.feature_count()},
          {"classes", dataset.class_count()},
          {"train_nodes", dataset.train.size()},
          {"validation_nodes", dataset.validation.size()},
          {"test_nodes", dataset.test.size()}};
}

std::string_view metric_label(Task task) { return task == Task::classes ? "accuracy" : "micro-F1"; }

Json score_json(const std::optional<Evaluation>& evaluation) {
  return evaluation ? Json(evaluation->score) : Json();
}

void print_json(const Json& json) {
  print_result(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace flashgat::cli
