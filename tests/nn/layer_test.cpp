// The public layer on cases with known answers, and on bad input.
#include "flashgat/layer.h"

#include <cmath>
#include <numeric>

#include "support/helpers.h"

namespace flashgat::testing {
namespace {

using ::testing::Each;
using ::testing::Truly;

Graph graph_t() { return {3, {1, 2, 0}, {0, 0, 1}}; }

// W = 1, the sender's vector +1, the receiver's −1, and 1 for any parameter of the edges.
Layer unit_layer(LayerOptions options = {.bias = false}) {
  options.inputs = options.width = 1;
  options.allow_zero_in_degree = true;
  Layer layer(options);
  for (const ParameterShape& shape : parameter_shapes(options)) {
    *layer.parameters()[shape.parameter].data =
        shape.parameter == Parameter::receiver_vector ? -1 : 1;
  }
  return layer;
}

class KnownAnswer : public ::testing::Test {
 protected:
  Matrix<float> x = matrix(1, {1, 2, 3});
  Matrix<float> edge_values = matrix(1, {2, 0, 1});

  static Buffer<float> output(const Graph& graph, const LayerInputs& inputs,
                              const Layer& layer = unit_layer()) {
    const LayerPass pass = layer.forward(graph, inputs);
    const LayerGradients gradients =
        layer.backward(pass, {Matrix<float>(pass.output.rows(), 1, 1)});
    const auto finite = Truly([](float value) { return std::isfinite(value); });
    EXPECT_THAT(gradients.features.values(), Each(finite));
    EXPECT_TRUE(
        std::ranges::all_of(gradients.weights.values(), [](float v) { return std::isfinite(v); }));
    return pass.output.values();
  }
};

TEST_F(KnownAnswer, WithoutLoops) { EXPECT_THAT(output(graph_t(), {x}), Near({2.731059, 1, 0})); }

TEST_F(KnownAnswer, WithLoops) {
  const LayerPass pass =
      unit_layer().forward(with_self_loops(graph_t()), {.features = x, .return_attention = true});
  EXPECT_THAT(pass.output.values(), Near({2.575210, 1.549834, 3}));
  EXPECT_THAT(pass.attention.values(), Near({0.244728, 0.665241, 0.450166, 0.090031, 0.549834, 1}));
}

TEST_F(KnownAnswer, ADuplicateEdgeCountsTwice) {
  EXPECT_NEAR(output({3, {1, 2, 0, 1}, {0, 0, 1, 0}}, {x})[0], 2.576117, 1e-5);
}

TEST_F(KnownAnswer, LargeScoresDoNotOverflow) {
  EXPECT_THAT(output(with_self_loops(graph_t()), {matrix(1, {1e4, 2e4, 3e4})}),
              Near({30000, 20000, 30000}, 0.01));
}

TEST_F(KnownAnswer, ZeroVectorsAndConstantAttentionGiveTheMean) {
  Layer layer = unit_layer();
  *layer.parameters()[Parameter::sender_vector].data = 0;
  *layer.parameters()[Parameter::receiver_vector].data = 0;
  const Graph graph = with_self_loops(graph_t());
  EXPECT_THAT(output(graph, {x}, layer), Near({2, 1.5, 3}));
  EXPECT_THAT(output(graph, {x}, unit_layer({.score = Score::constant, .bias = false})),
              Near({2, 1.5, 3}));
}

TEST_F(KnownAnswer, EdgeWeights) {
  EXPECT_THAT(output(graph_t(), {.features = x, .edge_weights = edge_values}),
              Near({1.075766, 1, 0}));
}

TEST_F(KnownAnswer, EdgeFeatures) {
  EXPECT_THAT(output(graph_t(), {.features = x, .edge_features = edge_values},
                     unit_layer({.edge_inputs = 1, .bias = false})),
              Near({2.268941, 1, 0}));
}

TEST_F(KnownAnswer, TwoSamplesOnOneGraph) {
  EXPECT_THAT(output(graph_t(), {.features = matrix(1, {1, 2, 2, 4, 3, 6}), .samples = 2}),
              Near({2.731059, 5.761594, 1, 2, 0, 0}));
}

TEST_F(KnownAnswer, MoreReceiversThanSenders) {
  EXPECT_THAT(output(Graph::bipartite(2, 4, {0, 1, 1, 1}, {0, 1, 2, 3}),
                     {matrix(1, {1, 2}), matrix(1, {5, 6, 7, 8})}),
              Near({1, 2, 2, 2}));
}

TEST_F(KnownAnswer, NothingToSumLeavesTheBias) {
  const Layer biased = unit_layer({});
  EXPECT_THAT(output({3, {}, {}}, {x}, biased), Near({1, 1, 1}));
  EXPECT_TRUE(output(Graph::bipartite(3, 0, {}, {}), {x}, biased).empty());
  EXPECT_TRUE(output(Graph(), {Matrix<float>(0, 1)}, biased).empty());
  for (double LayerOptions::*site :
       {&LayerOptions::feature_dropout, &LayerOptions::attention_dropout,
        &LayerOptions::message_dropout}) {
    LayerOptions options;
    options.*site = 1;
    EXPECT_THAT(output(graph_t(), {.features = x, .dropout_seed = 1}, unit_layer(options)),
                Near({1, 1, 1}));
  }
}

TEST_F(KnownAnswer, AHubWithAMillionNeighbours) {
  constexpr int kNodes = 1'000'001;
  std::vector<NodeId> senders(kNodes - 1);
  std::iota(senders.begin(), senders.end(), 1);
  const Graph star(kNodes, senders, std::vector<NodeId>(kNodes - 1, 0));
  Layer layer = unit_layer();
  *layer.parameters()[Parameter::sender_vector].data = 0.3;  // so that no weight is exactly 1
  EXPECT_NEAR(layer.forward(star, {Matrix<float>(kNodes, 1, 1)}).output(0, 0), 1, 1e-4);
}

TEST_F(KnownAnswer, ANanReachesTheNodesThatSeeItAndNoOthers) {
  x(2, 0) = NAN;
  const Matrix<float> out = unit_layer().forward(with_self_loops(graph_t()), {x}).output;
  EXPECT_TRUE(std::isnan(out(0, 0)));
  EXPECT_NEAR(out(1, 0), 1.549834, 1e-5);
}

class AnyLayer : public ::testing::Test {
 protected:
  LayerOptions options = {
      .inputs = 6, .heads = 3, .width = 5, .feature_dropout = 0.5, .attention_dropout = 0.5};
  Graph graph = with_self_loops(random_graph(50, 50, 200, 1));
  Matrix<float> x = random_matrix(50, 6, 2);
  Matrix<float> upstream = random_matrix(50, 15, 3);
};

TEST_F(AnyLayer, APassSurvivesLaterPassesAndEditsToItsOutput) {
  options.activation = Activation::elu;
  const Layer layer(options);
  LayerPass first = layer.forward(graph, {.features = x, .dropout_seed = 1});
  const Matrix<float> expected = layer.backward(first, {upstream}).features;

  const LayerPass second =
      layer.forward(graph, {.features = x, .dropout_seed = 2}, first);  // a copy
  EXPECT_NE(second.output, first.output);
  first.output.values().assign(first.output.values().size(), 0);
  EXPECT_EQ(layer.backward(first, {upstream}).features, expected);
}

TEST_F(AnyLayer, RecycledMemoryAndInferenceGiveTheSameOutput) {
  const Layer layer(options);
  const Layer other({.inputs = 6, .heads = 2, .width = 9, .score = Score::gatv2});
  const Matrix<float> expected = layer.forward(graph, {x}).output;
  EXPECT_EQ(layer.forward(graph, {x}, other.forward(graph, {x})).output, expected);
  EXPECT_THAT(layer.forward(graph, {.features = x, .for_backward = false}).output.values(),
              Near(expected));
}

TEST_F(AnyLayer, ReadsRowsWithGapsBetweenThem) {
  const Matrix<float> wide = random_matrix(50, 40, 4);
  const ConstView<float> part = wide.view().col_range(3, 6);
  const ConstView<float> gradient = wide.view().col_range(20, 15);
  const Matrix<float> packed(part);
  const Layer layer(options);
  EXPECT_THAT(
      layer.backward(layer.forward(graph, {part}), {gradient}).features.values(),
      Near(layer.backward(layer.forward(graph, {packed}), {Matrix<float>(gradient)}).features));
}

TEST_F(AnyLayer, ResetDrawsWhatTheSeedGives) {
  Layer layer(options, 1);
  const Matrix<float> before = layer.forward(graph, {x}).output;
  layer.reset(2);
  EXPECT_NE(layer.forward(graph, {x}).output, before);
  layer.reset(1);
  EXPECT_EQ(layer.forward(graph, {x}).output, before);
}

TEST_F(AnyLayer, RefusesInputThatDoesNotFit) {
  const Layer layer(options);
  EXPECT_THAT([&] { layer.forward(random_graph(50, 50, 2000, 1), {x}); },
              FailsWith("no edge enters node 49"));
  EXPECT_THAT([&] { layer.forward(graph, {upstream}); },
              FailsWith("must be [50, 6], got [50, 15]"));
  EXPECT_THAT([&] { layer.forward(graph, {.features = x, .edge_weights = x}); },
              FailsWith("edge weights"));
  EXPECT_THAT([&] { layer.forward(graph, {.features = x, .edge_features = x}); },
              FailsWith("edge features"));
  EXPECT_THAT([&] { layer.forward(graph, {.features = x, .samples = 0}); }, FailsWith("samples"));
  EXPECT_THAT([&] { layer.forward(Graph::bipartite(50, 51, {}, {}), {x}); },
              FailsWith("features of their own"));
  EXPECT_THAT([&] { layer.backward(layer.forward(graph, {x}), {x}); },
              FailsWith("output's gradient"));
  EXPECT_THAT([&] { layer.backward({}, {upstream}); }, FailsWith("forward pass"));
  EXPECT_THAT(
      [&] {
        layer.backward(layer.forward(graph, {.features = x, .for_backward = false}), {upstream});
      },
      FailsWith("for_backward"));
}

TEST(LayerOptions, ThoseThatMakeNoSenseAreRefused) {
  const auto making = [](const LayerOptions& options) {
    return [=] { const Layer layer(options); };
  };
  EXPECT_THAT(making({.inputs = 4}), FailsWith<UsageError>("width must be from 1"));
  EXPECT_THAT(making({.inputs = 4, .heads = 1 << 20, .width = 1 << 20}),
              FailsWith<UsageError>("heads × width"));
  EXPECT_THAT(making({.inputs = 4, .width = 2, .attention_dropout = 1.5}),
              FailsWith<UsageError>("got 1.5"));
  EXPECT_THAT(making({.inputs = 4, .width = 3, .residual = Residual::identity}),
              FailsWith<UsageError>("identity"));
}

}  // namespace
}  // namespace flashgat::testing
