#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "flashgat/dataset.h"
#include "flashgat/layer_options.h"
#include "flashgat/pooling.h"

namespace flashgat {

/// Which layers add their input to their output.
enum class Skips { none, middle, all };

/// Which validation figure resets the patience by tying or beating its best. The weights kept are
/// the last for which it did; with `both`, either resets it, but both must for weights to be kept.
enum class Stop { never, both, accuracy, loss };

/// When a model reads the known labels, or the nodes' ids, as input.
enum class LabelInput { never, without_features, always };

/// A model's shape and how to train it. The defaults are the `dgl` recipe.
/// recipe_options() says what each field means.
struct Recipe {
  Dialect dialect = Dialect::dgl;
  Score score = Score::gat;
  bool share_weights = false;
  int layers = 2;
  std::vector<int> heads = {8};
  std::vector<int> widths = {8};
  int output_heads = 1;
  double slope = 0.2;
  Activation activation = Activation::elu;
  Skips residual = Skips::none;

  double dropout = 0.6;
  std::optional<double> feature_dropout;
  std::optional<double> attention_dropout;
  std::optional<double> message_dropout;

  bool directed = false;
  int hops = 1;
  bool normalise_features = true;

  double learning_rate = 0.005;
  double l2 = 5e-4;
  int epochs = 200;
  Stop stop = Stop::never;
  int patience = 100;
  int graphs_per_step = 0;

  int input_width = 0;
  bool linear_output = false;
  Norm norm = Norm::none;
  bool bias = true;
  std::optional<double> input_dropout;
  bool log_degree = false;
  LabelInput label_input = LabelInput::never;
  bool class_weights = false;
  bool auc = false;

  std::vector<Pooling> pooling = {Pooling::mean, Pooling::sum};
  int embedding_width = 64;
  LabelInput id_input = LabelInput::without_features;
  double hidden_links = 0;
  int warm_up_steps = 0;

  bool operator==(const Recipe&) const = default;
};

/// One field of Recipe as the command line and recipe files know it.
struct RecipeOption {
  std::string name;
  std::string values;  ///< What it takes, such as "N" or "gat|gatv2|constant".
  std::string help;
  bool is_switch = false;
};
std::vector<RecipeOption> recipe_options();

/// Options by name, their values as text: {"heads", "4,4"}, {"score", "gatv2"}.
using RecipeSettings = std::map<std::string, std::string>;

Recipe with_settings(Recipe recipe, const RecipeSettings& settings);

/// `dgl`, `general`, `deep` or `paper`, as it is for the data set of that name, or the path of a
/// TOML file. An empty name gives the default: `general` for the data sets that Tables makes,
/// `paper` for ppi and `dgl` otherwise.
Recipe load_recipe(std::string_view name_or_path, std::string_view dataset);
/// The same, and for graphs and links too, whose default is `general`.
Recipe load_recipe(std::string_view name_or_path, const Dataset& dataset);

}  // namespace flashgat
