#include "arguments.h"

#include <CLI/CLI.hpp>
#include <limits>

#include "core/check.h"
#include "core/text.h"
#include "data/table_options.h"

namespace flashgat::cli {
namespace {

// CLI11's own conversion reads 010 as eight, and lets a number that is too large wrap or saturate.
template <class Number>
Number whole_number(const std::string& flag, const std::string& text, Number least, Number most) {
  const std::optional<Number> number = parse_number<Number>(text);
  require<UsageError>(number && *number >= least && *number <= most,
                      "{} must be a whole number from {} to {}, got {}", flag, least, most,
                      excerpt(text));
  return *number;
}

template <class Number>
void add_number(CLI::App& verb, const std::string& flag, Number& field, Number least, Number most,
                const std::string& help) {
  const auto store = [=, &field](const std::string& text) {
    field = whole_number(flag, text, least, most);
  };
  verb.add_option_function<std::string>(flag, store, help)->type_name("N");
}

// For a RecipeOption or a TableOption.
template <class Option>
void add_setting(CLI::App& verb, const Option& option, std::map<std::string, std::string>& settings,
                 const char* group) {
  const auto set = [&settings, name = option.name](const std::string& text) {
    settings[name] = text;
  };
  const std::string flag = "--" + option.name + (option.name == "epochs" ? ",--num_epochs" : "");
  if (option.is_switch) {
    verb.add_flag_callback(
            flag, [set] { set("true"); }, option.help)
        ->group(group);
    verb.add_flag_callback("--no-" + option.name, [set] { set("false"); })->group(group);
  } else {
    verb.add_option_function<std::string>(flag, set, option.help)
        ->type_name(option.values)
        ->group(group);
  }
}

void add_tables(CLI::App& verb, Arguments& arguments) {
  const char* group = "Your own tables";
  const auto add_file = [&](const char* flag, std::filesystem::path& path, const char* help) {
    const auto set = [&path](const std::string& text) { path = text; };
    return verb.add_option_function<std::string>(flag, set, help)->type_name("FILE")->group(group);
  };
  TableFiles& files = arguments.files;
  CLI::Option* edges =
      add_file("--edges", files.edges, "A row for each edge; or npy, npz or Matrix Market")
          ->excludes("--dataset");
  add_file("--nodes", files.nodes, "A row for each node, with its id, features and target")
      ->needs(edges);
  add_file("--features", files.features, "More columns, (node, feature, value) rows or a matrix")
      ->needs(edges);
  add_file("--graphs", files.graphs, "A row for each graph, with its id and target")->needs(edges);
  add_file("--to-nodes", files.to_nodes,
           "For bipartite links: --nodes for the side where edges end")
      ->needs(edges);
  for (const TableOption& option : table_options())
    add_setting(verb, option, arguments.tables, group);
}

CLI::App& add_verb(CLI::App& app, const char* name, const char* help, void (*run)(const Arguments&),
                   Arguments& arguments) {
  CLI::App& verb = *app.add_subcommand(name, help);
  verb.callback([&arguments, run] { arguments.verb = run; });
  verb.add_option("--dataset", arguments.dataset,
                  "cora, citeseer, pubmed, ppi, demo (synthetic), or files of DGL, PyG, OGB, TU, "
                  "LINQS or npz")
      ->type_name("NAME|PATH");
  verb.add_option("--data-dir", arguments.data_dir,
                  "Where named data sets are kept [$FLASHGAT_DATA, else ~/.cache/flashgat]")
      ->type_name("DIR");
  add_number(verb, "--threads", arguments.threads, 1, 1024, "Threads to use [all available cores]");
  const auto set_device = [&](const std::string& name) { arguments.device = Device::named(name); };
  verb.add_option_function<std::string>("--device", set_device, "Where to compute [cpu]")
      ->type_name("cpu|cuda[:K]");
  verb.add_flag("--json", arguments.json, "Print one JSON object instead of text");
  add_tables(verb, arguments);
  return verb;
}

CLI::Option* add_model(CLI::App& verb, Arguments& arguments) {
  return verb.add_option("--model", arguments.model, "A model saved by train --out")
      ->type_name("FILE");
}

void add_train(CLI::App& app, Arguments& arguments) {
  CLI::App& verb =
      add_verb(app, "train", "Train a model, on cora unless told otherwise", train, arguments);
  verb.add_option(
          "--recipe", arguments.recipe,
          "general, deep, dgl, paper or a TOML file [general for tables, paper for ppi, else dgl]")
      ->type_name("NAME|FILE");
  add_number<int64_t>(verb, "--seed", arguments.seed, 0, std::numeric_limits<int64_t>::max(),
                      "Seed of the first run [0]");
  add_number(verb, "--runs", arguments.runs, 1, 1'000'000,
             "Train with this many seeds and average [1]");
  add_number(verb, "--folds", arguments.folds, 2, 1000,
             "Cross-validate with this many folds for each seed");
  verb.add_option("--out", arguments.out, "Save the model; of several runs, the best on validation")
      ->type_name("FILE");
  verb.add_option("--report", arguments.report, "Write a page on that model, to open in a browser")
      ->type_name("FILE.html");
  add_number(verb, "--num_gpus", arguments.gpus, 0, 1024,
             "As in DGL's example: above 0, one GPU is used if there is any");
  verb.add_flag("--resume", arguments.resume, "Go on from the checkpoint beside --out")
      ->needs("--out");
  add_number(verb, "--checkpoint-every", arguments.checkpoint_seconds, 0, 1'000'000'000,
             "Seconds between checkpoints of a run with --out [60]");
  verb.add_flag("--no-baseline", arguments.no_baseline,
                "On tables, do not train again without the graph");
  for (const RecipeOption& option : recipe_options())
    add_setting(verb, option, arguments.settings, "Changes to the recipe");
}

void add_model_verbs(CLI::App& app, Arguments& arguments) {
  CLI::App& scoring =
      add_verb(app, "evaluate", "Score a model on a data set's splits", evaluate, arguments);
  CLI::App& writing =
      add_verb(app, "predict", "Write a model's predictions as CSV", predict, arguments);
  CLI::App& showing = add_verb(app, "explain", "Show what a model attends to", explain, arguments);
  for (CLI::App* verb : {&scoring, &writing, &showing}) add_model(*verb, arguments)->required();
  showing
      .add_option("--out", arguments.out,
                  "The attention as CSV, - for standard output, or a page if it ends in .html")
      ->type_name("FILE");
  showing
      .add_option("--node,--graph", arguments.nodes,
                  "Explain these predictions; with --out, write only these, or make sure of them "
                  "in the page")
      ->delimiter(',')
      ->type_name("ID");
  add_number(showing, "--top", arguments.top, 1, 1'000'000'000,
             "Only the strongest edges of each [all in CSV, else 10]");
  writing.add_option("--out", arguments.out, "The file to write [standard output]")
      ->type_name("FILE");
  CLI::Option* chosen =
      writing.add_option("--node,--graph", arguments.nodes, "Only these nodes or graphs [all]")
          ->delimiter(',')
          ->type_name("ID");
  add_number(writing, "--top", arguments.top, 1, 1'000'000'000,
             "For links: list so many new neighbours of each node [10]");
  writing.add_option("--pairs", arguments.pairs, "For links: score the pairs in this file instead")
      ->type_name("FILE")
      ->excludes("--top")
      ->excludes(chosen);
  writing
      .add_option("--embeddings", arguments.embeddings,
                  "Write a row for each node or graph, as CSV or .npy")
      ->type_name("FILE");
  writing
      .add_option("--node-embeddings", arguments.node_embeddings,
                  "The same for all nodes, even with a model of graphs")
      ->type_name("FILE");
  CLI::App& describing =
      add_verb(app, "info", "Describe a data set, a model or this machine", info, arguments);
  add_model(describing, arguments);
  describing.add_flag_callback(
      "--directed", [&] { arguments.settings["directed"] = "true"; },
      "Count edges as train --directed would");
}

// Those have their own target and split, unless it is their links that are predicted.
void check_named_set(const Arguments& arguments) {
  const std::optional<Level> level = TableOptions::of(arguments.tables).level;
  if (level == Level::link) return;
  require<UsageError>(arguments.folds == 0, "--folds is for your own tables, or for --task link");
  for (const auto& setting : arguments.tables) {
    require<UsageError>(setting.first == "task" && level == Level::node,
                        "--{} is for your own tables; give --edges too", setting.first);
  }
}

}  // namespace

std::optional<Arguments> parse_arguments(int count, const char* const* words) {
  Arguments arguments;
  CLI::App app(
      "Graph attention networks, fast. Try: flashgat train --dataset demo (synthetic data)",
      "flashgat");
  app.set_version_flag("--version", "flashgat " FLASHGAT_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(38);
  add_train(app, arguments);
  add_model_verbs(app, arguments);
  try {
    app.parse(count, words);
  } catch (const CLI::Success& done) {
    app.exit(done);
    return {};
  } catch (const CLI::ParseError& error) {
    fail<UsageError>("{} (see --help)", error.what());
  }
  require<UsageError>(arguments.verb != nullptr,
                      "give a verb: train, evaluate, predict, explain or info (see --help)");
  if (is_table_bundle(arguments.dataset)) arguments.files.bundle = arguments.dataset;
  if (!arguments.has_files()) check_named_set(arguments);
  require<UsageError>(arguments.has_data() || arguments.verb == train || arguments.verb == info,
                      "give the data with --edges or --dataset (see --help)");
  require<UsageError>(arguments.report != "-", "--report needs the name of a file");
  require<UsageError>(!arguments.resume || arguments.trainings() == 1,
                      "--resume is for a single run");
  return arguments;
}

}  // namespace flashgat::cli
