// Each option of a recipe is declared here, once. Flags, file keys, help and checks follow from it.
#include "train/recipe_options.h"

#include <limits>

#include "core/options.h"
#include "nn/option_names.h"

namespace flashgat {

template <>
inline constexpr auto kNames<Skips> = std::array{"none", "middle", "all"};
template <>
inline constexpr auto kNames<Stop> = std::array{"never", "both", "accuracy", "loss"};
template <>
inline constexpr auto kNames<LabelInput> = std::array{"never", "without-features", "always"};

namespace {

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
  option("layers", r.layers, "Attention layers, the output layer included unless it is linear",
         {1, 1000});
  option("heads", r.heads, "Heads of all hidden layers, or of each", kSize);
  option("widths", r.widths, "Width of a head in all hidden layers, or in each", kSize);
  option("output-heads", r.output_heads, "Heads of the output layer, which are averaged", kSize);
  option("input-width", r.input_width, "Width of a linear layer before attention; 0 is none",
         {0, kSize.most});
  option("linear-output", r.linear_output, "End with a linear layer instead of an attention layer");
  option("norm", r.norm, "Normalisation before each hidden activation");
  option("bias", r.bias, "Give attention layers their dialect's biases");
  option("slope", r.slope, "Negative slope of the score's LeakyReLU", {-1e6, 1e6});
  option("activation", r.activation, "Activation between layers");
  option("residual", r.residual, "Layers with a residual; middle is all but the first and last");
  option("dropout", r.dropout, "Dropout rate at every site that the dialect has", kRate);
  option("feature-dropout", r.feature_dropout, "Dropout rate of each layer's input", kRate);
  option("input-dropout", r.input_dropout, "The same for the first layer alone", kRate);
  option("attention-dropout", r.attention_dropout, "Dropout rate of attention", kRate);
  option("message-dropout", r.message_dropout, "Dropout rate of the projected features", kRate);
  option("directed", r.directed, "Use each edge in its own direction only");
  option("hops", r.hops, "Attend to all nodes within this many edges; 0 ignores the graph", kCount);
  option("normalise-features", r.normalise_features, "Divide features by their row's absolute sum");
  option("log-degree", r.log_degree, "Add the logarithm of a node's degree to its features");
  option("label-input", r.label_input, "When to add the known labels to the features");
  option("id-input", r.id_input,
         "When each node gets a learned embedding; without-features is for links");
  option("pooling", r.pooling, "For graphs: how their nodes' rows become one");
  option("embedding-width", r.embedding_width,
         "The width of the nodes' last rows, for links or a pooled output layer", kSize);
  option("hidden-links", r.hidden_links,
         "For links: the share that an epoch hides and predicts; 0 predicts all in plain sight",
         kRate);
  option("class-weights", r.class_weights,
         "Weigh each class's loss so that all classes count alike");
  option("auc", r.auc, "Score two classes, or the labels of graphs, by ROC AUC");
  option("learning-rate", r.learning_rate, "Adam's learning rate", {0, 1e3});
  option("l2", r.l2, "L2 penalty, added to the gradient of every parameter", {0, 1e3});
  option("epochs", r.epochs, "Epochs to train at most", kCount);
  option("stop", r.stop, "Validation figure that early stopping watches; accuracy is any score");
  option("patience", r.patience, "Epochs without a new best before stopping", {1, kCount.most});
  option("warm-up-steps", r.warm_up_steps, "Steps before early stopping begins to watch", kCount);
  option("graphs-per-step", r.graphs_per_step, "Training graphs in one step; 0 is all", kCount);
}

constexpr auto kRecipeOptions = [](auto& recipe, const auto& visit) {
  for_each_option(recipe, visit);
};

// The attention layers that are not the output.
int hidden_layers(const Recipe& recipe) { return recipe.layers - (recipe.linear_output ? 0 : 1); }

int narrow(int64_t size) {  // one that is too large is left for the layer to refuse
  return static_cast<int>(std::min<int64_t>(size, std::numeric_limits<int>::max()));
}

LayerOptions attention_layer(const Recipe& recipe, int index, int inputs,
                             const DataWidths& widths) {
  const bool last = index == hidden_layers(recipe);
  const auto pick = [&](const std::vector<int>& list) {
    return list[list.size() == 1 ? 0 : index];
  };
  const bool middle = index > 0 && index < recipe.layers - 1;
  const bool skip = recipe.residual == Skips::all || (recipe.residual == Skips::middle && middle);
  const LayerOptions shape = {
      .inputs = inputs,
      .receiver_inputs = recipe.score == Score::gatv2 && !recipe.share_weights ? inputs : 0,
      .edge_inputs = recipe.score == Score::constant ? 0 : narrow(widths.edge_features),
      .heads = last ? recipe.output_heads : pick(recipe.heads),
      .width = last ? widths.level == Level::node ? narrow(widths.logits) : recipe.embedding_width
                    : pick(recipe.widths),
      .score = recipe.score,
      .slope = recipe.slope,
      .attention_dropout = recipe.attention_dropout.value_or(recipe.dropout),
      .message_dropout =
          recipe.message_dropout.value_or(recipe.dialect == Dialect::paper ? recipe.dropout : 0),
      .residual = skip ? Residual::linear : Residual::none,
      .bias = recipe.bias,
      .average_heads = last,
      .activation = last ? Activation::none : recipe.activation,
      .norm = last ? Norm::none : recipe.norm};
  return in_dialect(recipe.dialect, shape);
}

}  // namespace

std::vector<RecipeOption> recipe_options() {
  std::vector<RecipeOption> options = list_options<RecipeOption, Recipe>(kRecipeOptions);
  std::ranges::find(options, "score", &RecipeOption::name)->values = "gat|gatv2|constant";
  std::ranges::find(options, "pooling", &RecipeOption::name)->values =
      all_names<Pooling>("|") + ",...";
  return options;
}

void check_recipe(const Recipe& recipe) {
  check_options(recipe, kRecipeOptions);
  require<UsageError>(recipe.score != Score::none,
                      "score must be gat, gatv2 or constant; hops 0 ignores the graph");
  require<UsageError>(!recipe.pooling.empty(), "pooling must name at least one kind");
  for (const auto& [name, list] : {std::pair("heads", &recipe.heads), {"widths", &recipe.widths}}) {
    require<UsageError>(list->size() == 1 || std::ssize(*list) == hidden_layers(recipe),
                        "{} must be one number or one for each of the {} hidden layers, got {}",
                        name, hidden_layers(recipe), list->size());
  }
}

Recipe with_settings(Recipe recipe, const RecipeSettings& settings) {
  apply_settings(recipe, kRecipeOptions, settings, "recipe option");

  // What a setting implies, unless the same settings say otherwise.
  const size_t listed = std::max(recipe.heads.size(), recipe.widths.size());
  if (listed > 1 && !settings.contains("layers"))
    recipe.layers = static_cast<int>(listed) + (recipe.linear_output ? 0 : 1);
  if (recipe.stop == Stop::never && settings.contains("patience") && !settings.contains("stop")) {
    recipe.stop = Stop::both;
  }
  check_recipe(recipe);
  return recipe;
}

std::vector<LayerOptions> recipe_layers(const Recipe& recipe, const DataWidths& widths) {
  check_recipe(recipe);
  std::vector<LayerOptions> layers;
  const auto inputs = [&] {
    if (layers.empty()) return narrow(widths.features);
    const LayerOptions& before = layers.back();
    return narrow(int64_t{before.average_heads ? 1 : before.heads} * before.width);
  };
  const auto add_linear = [&](int64_t width) {
    layers.push_back({.inputs = inputs(),
                      .width = narrow(width),
                      .score = Score::none,
                      .initialisation = recipe.dialect});
  };
  if (recipe.input_width > 0) add_linear(recipe.input_width);
  for (int i = 0; i < recipe.layers; ++i)
    layers.push_back(attention_layer(recipe, i, inputs(), widths));
  if (recipe.linear_output || widths.level == Level::graph)
    add_linear(widths.level == Level::link ? recipe.embedding_width : widths.logits);
  LayerOptions& last = layers.back();
  if (widths.level == Level::link) last.readout = recipe.embedding_width + 1;
  if (widths.level == Level::graph) {
    if (std::ranges::count(recipe.pooling, Pooling::attention) > 0) last.readout = last.inputs;
    last.inputs = narrow(last.inputs * std::ssize(recipe.pooling));
  }

  for (LayerOptions& layer : layers)
    layer.feature_dropout = recipe.feature_dropout.value_or(recipe.dropout);
  layers[0].feature_dropout = recipe.input_dropout.value_or(layers[0].feature_dropout);
  return layers;
}

}  // namespace flashgat
