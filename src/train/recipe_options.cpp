// Each option of a recipe is declared here, once. Flags, file keys, help and checks follow from it.
#include "train/recipe_options.h"

#include <limits>

#include "nn/option_names.h"

namespace flashgat {

template <>
inline constexpr auto kNames<Skips> = std::array{"none", "middle", "all"};
template <>
inline constexpr auto kNames<Stop> = std::array{"never", "both", "accuracy", "loss"};

namespace {

struct Bounds {
  double least = 0;
  double most = 0;
};
constexpr Bounds kRate = {0, 1};
constexpr Bounds kSize = {1, 1 << 16};
constexpr Bounds kCount = {0, 1'000'000'000};

// Calls visit(name, field, help, bounds).
template <class AnyRecipe, class Visit>
void for_each_option(AnyRecipe& r, const Visit& visit) {
  const auto option = [&](const char* name, auto& field, const char* help, Bounds bounds = {}) {
    visit(name, field, help, bounds);
  };
  option("dialect", r.dialect, "Whose biases, dropout masks, residual and initial weights to use");
  option("score", r.score, "How edges are scored; constant is the mean over neighbours");
  option("share-weights", r.share_weights, "One GATv2 projection for senders and receivers");
  option("layers", r.layers, "Attention layers, the output layer included", {1, 1000});
  option("heads", r.heads, "Heads of all hidden layers, or of each", kSize);
  option("widths", r.widths, "Width of a head in all hidden layers, or in each", kSize);
  option("output-heads", r.output_heads, "Heads of the output layer, which are averaged", kSize);
  option("slope", r.slope, "Negative slope of the score's LeakyReLU", {-1e6, 1e6});
  option("activation", r.activation, "Activation between layers");
  option("residual", r.residual, "Layers with a residual; middle is all but the first and last");
  option("dropout", r.dropout, "Dropout rate at every site that the dialect has", kRate);
  option("feature-dropout", r.feature_dropout, "Dropout rate of each layer's input", kRate);
  option("attention-dropout", r.attention_dropout, "Dropout rate of attention", kRate);
  option("message-dropout", r.message_dropout, "Dropout rate of the projected features", kRate);
  option("directed", r.directed, "Use each edge in its own direction only");
  option("hops", r.hops, "Attend to all nodes within this many edges; 0 ignores the graph", kCount);
  option("normalise-features", r.normalise_features, "Divide features by their row's absolute sum");
  option("learning-rate", r.learning_rate, "Adam's learning rate", {0, 1e3});
  option("l2", r.l2, "L2 penalty, added to the gradient of every parameter", {0, 1e3});
  option("epochs", r.epochs, "Epochs to train at most", kCount);
  option("stop", r.stop, "Validation figure that early stopping watches");
  option("patience", r.patience, "Epochs without a new best before stopping", {1, kCount.most});
  option("graphs-per-step", r.graphs_per_step, "Training graphs in one step; 0 is all", kCount);
}

template <class Value>
std::string describe(const Value& /*field*/) {
  if constexpr (std::is_enum_v<Value>) return all_names<Value>("|");
  if constexpr (std::is_same_v<Value, std::vector<int>>) return "N[,N...]";
  return std::is_integral_v<Value> ? "N" : "X";
}

template <class Value>
void parse(std::string_view name, std::string_view text, Value& field) {
  if constexpr (std::is_enum_v<Value>) {
    field = from_name<Value>(text, name);
  } else if constexpr (std::is_same_v<Value, bool>) {
    require<UsageError>(text == "true" || text == "false", "{} must be true or false, got {}", name,
                        excerpt(text));
    field = text == "true";
  } else if constexpr (std::is_same_v<Value, std::vector<int>>) {
    field.clear();
    for (const std::string_view piece : split(text, ',')) parse(name, piece, field.emplace_back());
  } else if constexpr (std::is_same_v<Value, std::optional<double>>) {
    parse(name, text, field.emplace());
  } else {
    const std::optional<Value> number = parse_number<Value>(text);
    require<UsageError>(number.has_value(), "{} must be a {}, got {}", name,
                        std::is_integral_v<Value> ? "whole number of 32 bits" : "number",
                        excerpt(text));
    field = *number;
  }
}

template <class Value>
void check_bounds(const char* name, const Value& field, Bounds bounds) {
  if constexpr (std::is_same_v<Value, std::vector<int>>) {
    for (const int value : field) check_bounds(name, value, bounds);
  } else if constexpr (std::is_same_v<Value, std::optional<double>>) {
    if (field) check_bounds(name, *field, bounds);
  } else if constexpr (std::is_same_v<Value, int> || std::is_same_v<Value, double>) {
    require<UsageError>(field >= bounds.least && field <= bounds.most,
                        "{} must be from {} to {}, got {}", name, bounds.least, bounds.most, field);
  }
}

void apply_setting(Recipe& recipe, const std::string& key, std::string_view text) {
  bool known = false;
  for_each_option(recipe, [&](const char* name, auto& field, const char*, Bounds) {
    if (key != name) return;
    parse(name, trim(text), field);
    known = true;
  });
  require<UsageError>(known, "unknown recipe option {}; flashgat train --help lists them",
                      excerpt(key));
}

}  // namespace

std::vector<RecipeOption> recipe_options() {
  std::vector<RecipeOption> options;
  const Recipe recipe;
  for_each_option(recipe,
                  [&]<class Value>(const char* name, const Value& field, const char* help, Bounds) {
                    options.push_back({name, describe(field), help, std::is_same_v<Value, bool>});
                  });
  return options;
}

void check_recipe(const Recipe& recipe) {
  for_each_option(recipe, [](const char* name, const auto& field, const char*, Bounds bounds) {
    check_bounds(name, field, bounds);
  });
  for (const auto& [name, list] : {std::pair("heads", &recipe.heads), {"widths", &recipe.widths}}) {
    require<UsageError>(list->size() == 1 || std::ssize(*list) == recipe.layers - 1,
                        "{} must be one number or one for each of the {} hidden layers, got {}",
                        name, recipe.layers - 1, list->size());
  }
}

Recipe with_settings(Recipe recipe, const RecipeSettings& settings) {
  for (const auto& [key, text] : settings) apply_setting(recipe, key, text);

  // What a setting implies, unless the same settings say otherwise.
  const size_t listed = std::max(recipe.heads.size(), recipe.widths.size());
  if (listed > 1 && !settings.contains("layers")) recipe.layers = static_cast<int>(listed) + 1;
  if (recipe.stop == Stop::never && settings.contains("patience") && !settings.contains("stop")) {
    recipe.stop = Stop::both;
  }
  check_recipe(recipe);
  return recipe;
}

std::vector<LayerOptions> recipe_layers(const Recipe& recipe, int64_t features, int64_t classes) {
  check_recipe(recipe);
  const auto narrow = [](int64_t size) {  // one that is too large is left for the layer to refuse
    return static_cast<int>(std::min<int64_t>(size, std::numeric_limits<int>::max()));
  };
  const bool two_projections = recipe.score == Score::gatv2 && !recipe.share_weights;
  std::vector<LayerOptions> layers;
  int inputs = narrow(features);
  for (int i = 0; i < recipe.layers; ++i) {
    const bool last = i == recipe.layers - 1;
    const auto pick = [&](const std::vector<int>& list) { return list[list.size() == 1 ? 0 : i]; };
    const bool skip =
        recipe.residual == Skips::all || (recipe.residual == Skips::middle && i > 0 && !last);
    const LayerOptions shape = {
        .inputs = inputs,
        .receiver_inputs = two_projections ? inputs : 0,
        .heads = last ? recipe.output_heads : pick(recipe.heads),
        .width = last ? narrow(classes) : pick(recipe.widths),
        .score = recipe.score,
        .slope = recipe.slope,
        .feature_dropout = recipe.feature_dropout.value_or(recipe.dropout),
        .attention_dropout = recipe.attention_dropout.value_or(recipe.dropout),
        .message_dropout =
            recipe.message_dropout.value_or(recipe.dialect == Dialect::paper ? recipe.dropout : 0),
        .residual = skip ? Residual::linear : Residual::none,
        .average_heads = last,
        .activation = last ? Activation::none : recipe.activation};
    layers.push_back(in_dialect(recipe.dialect, shape));
    inputs = narrow(int64_t{shape.heads} * shape.width);
  }
  return layers;
}

}  // namespace flashgat
