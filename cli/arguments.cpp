#include "arguments.h"

#include <CLI/CLI.hpp>
#include <limits>

#include "core/check.h"
#include "core/text.h"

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

CLI::App& add_verb(CLI::App& app, const char* name, const char* help, void (*run)(const Arguments&),
                   Arguments& arguments) {
  CLI::App& verb = *app.add_subcommand(name, help);
  verb.callback([&arguments, run] { arguments.verb = run; });
  verb.add_option("--dataset", arguments.dataset,
                  "cora, citeseer, pubmed, ppi, demo (synthetic), or a folder of DGL's or PyG's")
      ->type_name("NAME|PATH");
  verb.add_option("--data-dir", arguments.data_dir,
                  "Where named data sets are kept [$FLASHGAT_DATA, else ~/.cache/flashgat]")
      ->type_name("DIR");
  add_number(verb, "--threads", arguments.threads, 1, 1024, "Threads to use [all available cores]");
  const auto set_device = [&](const std::string& name) { arguments.device = Device::named(name); };
  verb.add_option_function<std::string>("--device", set_device, "Where to compute [cpu]")
      ->type_name("cpu|cuda[:K]");
  verb.add_flag("--json", arguments.json, "Print one JSON object instead of text");
  return verb;
}

CLI::Option* add_model(CLI::App& verb, Arguments& arguments) {
  return verb.add_option("--model", arguments.model, "A model saved by train --out")
      ->type_name("FILE");
}

void add_recipe_flags(CLI::App& verb, RecipeSettings& settings) {
  for (const RecipeOption& option : recipe_options()) {
    const auto set = [&settings, name = option.name](const std::string& text) {
      settings[name] = text;
    };
    const std::string flag = "--" + option.name + (option.name == "epochs" ? ",--num_epochs" : "");
    const char* group = "Changes to the recipe";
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
}

void add_train(CLI::App& app, Arguments& arguments) {
  CLI::App& verb =
      add_verb(app, "train", "Train a model, on cora unless told otherwise", train, arguments);
  verb.add_option("--recipe", arguments.recipe, "dgl, paper or a TOML file [dgl; paper for ppi]")
      ->type_name("NAME|FILE");
  add_number<int64_t>(verb, "--seed", arguments.seed, 0, std::numeric_limits<int64_t>::max(),
                      "Seed of the first run [0]");
  add_number(verb, "--runs", arguments.runs, 1, 1'000'000,
             "Train with this many seeds and average [1]");
  verb.add_option("--out", arguments.out, "Save the model; of several runs, the best on validation")
      ->type_name("FILE");
  add_number(verb, "--num_gpus", arguments.gpus, 0, 1024,
             "As in DGL's example: above 0, one GPU is used if there is any");
  add_recipe_flags(verb, arguments.settings);
}

void add_model_verbs(CLI::App& app, Arguments& arguments) {
  CLI::App& scoring =
      add_verb(app, "evaluate", "Score a model on a data set's splits", evaluate, arguments);
  CLI::App& writing =
      add_verb(app, "predict", "Write a model's predictions as CSV", predict, arguments);
  for (CLI::App* verb : {&scoring, &writing}) {
    add_model(*verb, arguments)->required();
    verb->get_option("--dataset")->required();
  }
  writing.add_option("--out", arguments.out, "The file to write [standard output]")
      ->type_name("FILE");
  const auto add_nodes = [&arguments](const std::vector<std::string>& ids) {
    for (const std::string& id : ids) {
      arguments.nodes.push_back(
          whole_number<NodeId>("--node", id, 0, std::numeric_limits<NodeId>::max()));
    }
  };
  writing
      .add_option_function<std::vector<std::string>>("--node", add_nodes, "Only these nodes [all]")
      ->delimiter(',')
      ->type_name("ID");
  add_model(add_verb(app, "info", "Describe a data set, a model or this machine", info, arguments),
            arguments);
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
                      "give a verb: train, evaluate, predict or info (see --help)");
  return arguments;
}

}  // namespace flashgat::cli
