#include "support/helpers.h"
#include "train/recipe_options.h"

namespace flashgat::testing {
namespace {

Recipe from_file(std::string_view text, std::string_view dataset = "cora") {
  const TemporaryFolder folder;
  return load_recipe(folder.write("recipe.toml", text).string(), dataset);
}

TEST(Recipe, ThePapersPpiModelHasItsShape) {
  const std::vector<LayerOptions> layers = recipe_layers(load_recipe("", "ppi"), {50, 121});
  const auto shape = [&](int i) {
    return std::tuple(layers[i].inputs, layers[i].heads, layers[i].width, layers[i].residual);
  };
  ASSERT_EQ(layers.size(), 3);
  EXPECT_EQ(shape(0), std::tuple(50, 4, 256, Residual::none));
  EXPECT_EQ(shape(1), std::tuple(1024, 4, 256, Residual::linear));
  EXPECT_EQ(shape(2), std::tuple(1024, 6, 121, Residual::none));
  EXPECT_TRUE(layers[2].average_heads);
}

TEST(Recipe, DropoutReachesTheSitesOfItsDialect) {
  const auto rates = [](const Recipe& recipe) {
    const LayerOptions layer = recipe_layers(recipe, {9, 2})[0];
    return std::tuple(layer.feature_dropout, layer.attention_dropout, layer.message_dropout,
                      layer.mask_per_head);
  };
  EXPECT_EQ(rates(load_recipe("dgl", "cora")), std::tuple(0.6, 0.6, 0.0, false));
  EXPECT_EQ(rates(load_recipe("paper", "cora")), std::tuple(0.6, 0.6, 0.6, true));
  EXPECT_EQ(rates(with_settings({}, {{"dropout", "0.1"}, {"attention-dropout", "0"}})),
            std::tuple(0.1, 0.0, 0.0, false));
}

TEST(Recipe, ListsSetTheDepthAndPatienceTurnsStoppingOn) {
  EXPECT_EQ(with_settings({}, {{"heads", "4, 2,1"}}).layers, 4);
  EXPECT_EQ(with_settings({}, {{"patience", "5"}}).stop, Stop::both);
  EXPECT_EQ(with_settings({}, {{"patience", "5"}, {"stop", "never"}}).stop, Stop::never);
  EXPECT_THAT(
      [] {
        with_settings({}, {{"heads", "4,2"}, {"layers", "5"}});
      },
      FailsWith<UsageError>("4 hidden layers"));
}

TEST(Recipe, AFileChangesItsBase) {
  Recipe expected = load_recipe("paper", "pubmed");
  expected.layers = 3;
  expected.widths = {16, 4};
  expected.score = Score::gatv2;
  expected.learning_rate = 1e-3;
  expected.normalise_features = false;
  expected.epochs = 100'000'000;
  EXPECT_EQ(from_file("\xEF\xBB\xBFwidths = [16, 4]\r\nScore = 'GATv2'  # comment\r\nlearning_rate "
                      "= 1e-3\r\n\r\n"
                      "normalise-features = false\r\nbase = \"paper\"\r\nepochs = 100_000_000",
                      "pubmed"),
            expected);
  EXPECT_EQ(from_file(""), Recipe());
}

TEST(Recipe, AnErrorInAFileHasItsLine) {
  const auto reading = [](const char* text) { return [=] { from_file(text); }; };
  EXPECT_THAT(reading("\nepoch = 3"),
              FailsWith("recipe.toml: line 2: unknown recipe option \"epoch\""));
  EXPECT_THAT(reading("dropout = 2"), FailsWith("line 1: dropout must be from 0 to 1, got 2"));
  EXPECT_THAT(reading("layers = 2.5"), FailsWith("line 1: layers must be a whole number"));
  EXPECT_THAT(reading("score = gat"), FailsWith("line 1: not valid TOML"));
  EXPECT_THAT(reading("[model]\nlayers = 2"), FailsWith("line 1: expected a number"));
  EXPECT_THAT(reading("base = 'mine'"), FailsWith("base must be dgl, paper, general or deep"));
  EXPECT_THAT(reading("learning-rate = 1\nlearning_rate = 2"), FailsWith("set twice"));
}

}  // namespace
}  // namespace flashgat::testing
