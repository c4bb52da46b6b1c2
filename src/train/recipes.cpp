// The built-in recipes, and recipe files.
#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>

#include "core/text.h"
#include "data/column_encoding.h"
#include "flashgat/recipe.h"
#include "io/file.h"

namespace flashgat {
namespace {

// Veličković et al., "Graph Attention Networks", ICLR 2018. Other data gets Cora's settings.
Recipe paper_recipe(std::string_view dataset) {
  Recipe recipe = {.dialect = Dialect::paper, .epochs = 100'000, .stop = Stop::both};
  if (dataset == "citeseer") recipe.stop = Stop::accuracy;
  if (dataset == "pubmed") {
    recipe.output_heads = 8;
    recipe.learning_rate = 0.01;
    recipe.l2 = 1e-3;
    recipe.stop = Stop::loss;
  }
  if (dataset == "ppi") {
    recipe.layers = 3;
    recipe.heads = {4};
    recipe.widths = {256};
    recipe.output_heads = 6;
    recipe.residual = Skips::middle;
    recipe.dropout = 0;
    recipe.normalise_features = false;
    recipe.l2 = 0;
    recipe.epochs = 1000;
    recipe.graphs_per_step = 2;
  }
  return recipe;
}

// For data that nobody has tuned a model to.
Recipe general_recipe() {
  return {.dialect = Dialect::pyg,
          .heads = {4},
          .widths = {16},
          .activation = Activation::relu,
          .residual = Skips::all,
          .dropout = 0.3,
          .attention_dropout = 0,
          .normalise_features = false,
          .learning_rate = 0.01,
          .l2 = 0,
          .epochs = 2000,
          .stop = Stop::accuracy,
          .input_width = 64,
          .linear_output = true,
          .norm = Norm::layer,
          .input_dropout = 0,
          .log_degree = true,
          .label_input = LabelInput::without_features,
          .auc = true};
}

// Thousands of rare features let a model learn its training nodes by heart within a few epochs.
Recipe general_recipe_for_words() {
  Recipe recipe = general_recipe();
  recipe.input_dropout = 0.85;
  recipe.dropout = 0.5;
  recipe.l2 = 0.003;
  return recipe;
}

// Luo et al., "Classic GNNs are Strong Baselines", NeurIPS 2024.
Recipe deep_recipe() {
  Recipe recipe = general_recipe();
  recipe.layers = 15;
  recipe.heads = {1};
  recipe.widths = {64};
  recipe.dropout = 0.2;
  recipe.patience = recipe.epochs;
  recipe.input_width = 0;
  recipe.norm = Norm::batch;
  recipe.bias = recipe.log_degree = false;
  return recipe;
}

Recipe general_recipe_for_graphs() {
  Recipe recipe = general_recipe();
  recipe.input_width = 0;
  recipe.pooling = {Pooling::mean, Pooling::sum, Pooling::max};
  recipe.learning_rate = 0.003;
  recipe.warm_up_steps = 300;  // a few validation graphs can favour a model that has barely begun
  return recipe;
}

// A model that sees the edges which it is to predict learns to look them up. Where the input is
// words or ids, it learns them by heart unless most are dropped.
Recipe general_recipe_for_links(bool sparse_input) {
  Recipe recipe = general_recipe();
  recipe.hidden_links = 0.3;
  recipe.input_dropout = sparse_input ? 0.8 : 0;
  recipe.dropout = 0.1;
  recipe.l2 = 1e-4;
  return recipe;
}

// What a built-in recipe depends on.
struct DataKind {
  std::string_view name;
  Level level = Level::node;
  bool sparse_input = name == "sparse tables";
};

std::optional<Recipe> named_recipe(const std::string& name, DataKind data) {
  if (name == "general" && data.level == Level::graph) return general_recipe_for_graphs();
  if (name == "general" && data.level == Level::link)
    return general_recipe_for_links(data.sparse_input);
  if (name == "general") return data.sparse_input ? general_recipe_for_words() : general_recipe();
  if (name == "deep") return deep_recipe();
  if (name == "paper") return paper_recipe(data.name);
  if (name == "dgl") return Recipe();
  return {};
}

std::optional<Recipe> built_in(std::string_view name, DataKind data) {
  constexpr int kGraphsPerStep = 64;
  const bool general = data.level != Level::node || data.name.ends_with("tables");
  if (name.empty()) name = general ? "general" : data.name == "ppi" ? "paper" : "dgl";
  std::optional<Recipe> recipe = named_recipe(lower_case(name), data);
  if (recipe && data.level == Level::graph) recipe->graphs_per_step = kGraphsPerStep;
  return recipe;
}

std::string scalar_text(const toml::node& value) {
  if (value.is_string()) return value.value_or(std::string());
  if (value.is_boolean()) return fmt::to_string(value.value_or(false));
  require(value.is_number(),
          "expected a number, a word in quotes, true, false or a list of numbers");
  return fmt::to_string(value.value_or(0.0));
}

// A value as it would be typed after a flag.
std::string setting_text(const toml::node& value) {
  if (!value.is_array()) return scalar_text(value);
  std::vector<std::string> elements;
  for (const toml::node& element : *value.as_array()) elements.push_back(scalar_text(element));
  return fmt::to_string(fmt::join(elements, ","));
}

toml::table parse_toml(std::string_view text) {
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("line {}: not valid TOML: {}", error.source().begin.line, error.description());
  }
}

Recipe parse_recipe(std::string_view text, DataKind dataset) {
  std::optional<Recipe> base = built_in("", dataset);
  RecipeSettings settings;
  for (const auto& entry : parse_toml(text)) {
    std::string name = lower_case(entry.first.str());
    std::ranges::replace(name, '_', '-');
    naming(fmt::format("line {}", entry.second.source().begin.line), [&] {
      const std::string value = setting_text(entry.second);
      if (name == "base") {
        base = built_in(value, dataset);
        require(base && !value.empty(), "base must be dgl, paper, general or deep, got {}",
                excerpt(value));
      } else {
        with_settings({}, {{name, value}});  // alone first, so that an error has its line
        require(settings.emplace(name, value).second, "{} is set twice", name);
      }
    });
  }
  return with_settings(*base, settings);
}

Recipe find_recipe(std::string_view name_or_path, DataKind dataset) {
  if (const std::optional<Recipe> recipe = built_in(name_or_path, dataset)) return *recipe;
  std::error_code ignored;
  require<UsageError>(
      name_or_path.find_first_of("./") != std::string_view::npos ||
          std::filesystem::exists(name_or_path, ignored),
      "unknown recipe {}; give general, deep, dgl, paper or the path of a TOML file",
      excerpt(name_or_path));
  return parse_file(name_or_path,
                    [&](std::string_view text) { return parse_recipe(text, dataset); });
}

}  // namespace

Recipe load_recipe(std::string_view name_or_path, std::string_view dataset) {
  return find_recipe(name_or_path, {dataset});
}

Recipe load_recipe(std::string_view name_or_path, const Dataset& dataset) {
  if (dataset.level != Level::link) return find_recipe(name_or_path, {dataset.name, dataset.level});
  return find_recipe(name_or_path,
                     {dataset.name, Level::link,
                      dataset.feature_count() == 0 || is_bag_of_words(dataset.features)});
}

}  // namespace flashgat
