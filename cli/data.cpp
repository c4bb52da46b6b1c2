#include "data.h"

#include <fmt/format.h>

#include <set>

#include "data/json_forms.h"
#include "data/planetoid.h"
#include "data/ppi.h"
#include "data/raw_tables.h"
#include "data/split.h"
#include "graph/distinct_edges.h"
#include "graph/edge_list.h"
#include "io/file.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

namespace fs = std::filesystem;

size_t graph_count(const Dataset& dataset) {
  return std::max<size_t>(
      1, std::set(dataset.graph_of_node.begin(), dataset.graph_of_node.end()).size());
}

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

std::string describe_merging(const Graph& graph, bool directed) {
  const Graph merged = neighbours_and_self(graph, !directed);
  const int64_t edges = (merged.edge_count() - merged.node_count()) / (directed ? 1 : 2);
  std::vector<uint8_t> linked(graph.node_count());
  for_each_edge(merged, [&](NodeId from, NodeId to) {
    if (from != to) linked[to] = 1;
    if (from != to && directed) linked[from] = 1;
  });
  return fmt::format(
      "Graph: {} {} edges once repeated{} rows are merged and loops set aside; {} nodes have none",
      edges, directed ? "directed" : "undirected", directed ? "" : " and mirrored",
      std::ranges::count(linked, 0));
}

bool is_input(const Arguments& arguments, const fs::path& out) {
  std::error_code ignored;
  if (!fs::exists(out, ignored)) return false;
  const std::string name = out.filename();
  const TableFiles& files = arguments.files;
  if (!planetoid_name(name).empty() || is_ppi_file(name) || name == "ppi.zip") return true;
  if (!files.bundle.empty() && is_part_of_a_bundle(out)) return true;
  return std::ranges::any_of(
      std::vector<fs::path>{arguments.model, arguments.recipe, arguments.dataset, arguments.pairs,
                            files.edges, files.nodes, files.features, files.graphs, files.to_nodes},
      [&](const fs::path& input) {
        return fs::is_regular_file(input, ignored) && fs::equivalent(input, out, ignored);
      });
}

}  // namespace

Data::Data(const Arguments& arguments, const Model* model) {
  const std::string schema = model != nullptr ? model->spec().schema : "";
  const bool links = model != nullptr ? model->spec().level == Level::link && !schema.empty()
                                      : TableOptions::of(arguments.tables).level == Level::link;
  if (arguments.has_files()) {
    tables_.emplace(arguments.files, arguments.tables, schema);
  } else if (links) {
    tables_ = Tables::of(open_dataset(arguments), arguments.tables, schema);
  } else {
    encoded_.dataset = open_dataset(arguments);
  }
}

const EncodedTables& Data::fit(uint64_t seed, Fold fold) {
  return tables_ ? encoded_ = tables_->fit(seed, fold) : encoded_;
}

const EncodedTables& Data::for_model(TargetUse use) {
  return tables_ ? encoded_ = tables_->apply(use) : encoded_;
}

void check_outputs(const Arguments& arguments, const std::vector<std::string>& paths) {
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    if (path.empty()) continue;
    require<UsageError>(!is_input(arguments, path),
                        "{} would overwrite an input; choose another name", path);
    const AtomicFile trial(path);
    require<UsageError>(seen.insert(fs::weakly_canonical(fs::absolute(path))).second,
                        "{} would be written twice; choose another name", path);
  }
}

std::string describe(const EncodedTables& data, bool directed) {
  const Dataset& dataset = data.dataset;
  if (!data.summary.empty()) {
    std::vector<std::string> lines = data.summary;
    lines.insert(std::ranges::find_if(
                     lines, [](const std::string& line) { return line.starts_with("Target"); }),
                 describe_merging(dataset.graph, directed));
    return fmt::to_string(fmt::join(lines, "\n"));
  }
  const size_t graphs = graph_count(dataset);
  const bool multi_label = std::holds_alternative<Matrix<float>>(dataset.labels);
  return fmt::format(
      "Data set {}: {}{} nodes, {} edges, {} features, {} {}; {} train, {} validation, {} test",
      dataset.name, graphs > 1 ? fmt::format("{} graphs, ", graphs) : "",
      dataset.graph.node_count(), dataset.graph.edge_count(), dataset.feature_count(),
      dataset.class_count(), multi_label ? "labels" : "classes", dataset.train.size(),
      dataset.validation.size(), dataset.test.size());
}

Json to_json(const EncodedTables& data) {
  const Dataset& dataset = data.dataset;
  Json json = {{"dataset", dataset.name},
               {"graphs", graph_count(dataset)},
               {"nodes", dataset.graph.node_count()},
               {"edges", dataset.graph.edge_count()},
               {"features", dataset.feature_count()},
               {"classes", dataset.class_count()},
               {"level", name_of(dataset.level)}};
  const std::string examples = examples_name(dataset.level);
  json.update({{"train_" + examples, dataset.train.size()},
               {"validation_" + examples, dataset.validation.size()},
               {"test_" + examples, dataset.test.size()}});
  if (!data.summary.empty())
    json.update({{"task", dataset.level == Level::link ? "link" : name_of(dataset.task())},
                 {"columns", data.columns},
                 {"summary", data.summary}});
  return json;
}

Json score_json(const std::optional<Evaluation>& evaluation) {
  return evaluation ? Json(evaluation->score) : Json();
}

void print_json(const Json& json) {
  print_result(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace flashgat::cli
