#include <cmath>

#include "flashgat/layer.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

using ::testing::ElementsAre;

std::vector<std::string_view> parameter_names(Dialect dialect, const LayerOptions& shape) {
  std::vector<std::string_view> names;
  for (const ParameterShape& p : parameter_shapes(in_dialect(dialect, shape)))
    names.push_back(p.name);
  return names;
}

double deviation(Dialect dialect, Parameter parameter) {
  const Layer layer(in_dialect(dialect, {.inputs = 100, .heads = 40, .width = 200}));
  const ConstView<float> values = layer.parameters()[parameter];
  const double squares =
      std::inner_product(values.data, values.data + values.size(), values.data, 0.0);
  return std::sqrt(squares / static_cast<double>(values.size()));
}

TEST(Dialects, InitialWeightsHaveEachDialectsSpread) {
  const auto expect_variance = [](Dialect dialect, Parameter parameter, double variance) {
    EXPECT_NEAR(deviation(dialect, parameter) / std::sqrt(variance), 1, 0.03);
  };
  expect_variance(Dialect::dgl, Parameter::weight, 4.0 / (100 + 8000));
  expect_variance(Dialect::dgl, Parameter::sender_vector, 4.0 / (8000 + 200));
  expect_variance(Dialect::pyg, Parameter::weight, 2.0 / (100 + 8000));
  expect_variance(Dialect::pyg, Parameter::receiver_vector, 2.0 / (40 + 200));
  expect_variance(Dialect::paper, Parameter::weight, 2.0 / (100 + 200));
  expect_variance(Dialect::paper, Parameter::sender_vector, 2.0 / (200 + 1));
  EXPECT_EQ(deviation(Dialect::paper, Parameter::bias), 0);
}

TEST(Dialects, EachHasItsOwnResidualAndBiases) {
  LayerOptions shape = {.inputs = 8, .heads = 2, .width = 4, .residual = Residual::linear};
  EXPECT_THAT(parameter_names(Dialect::dgl, shape),
              ElementsAre("weight", "sender_vector", "receiver_vector", "bias"));
  EXPECT_THAT(parameter_names(Dialect::pyg, shape),
              ElementsAre("weight", "sender_vector", "receiver_vector", "residual_weight", "bias"));
  EXPECT_THAT(parameter_names(Dialect::paper, shape),
              ElementsAre("weight", "sender_vector", "receiver_vector", "score_bias",
                          "residual_weight", "residual_bias", "bias"));
  shape.inputs = 4;
  EXPECT_THAT(parameter_names(Dialect::dgl, shape),
              ElementsAre("weight", "sender_vector", "receiver_vector", "residual_weight",
                          "residual_bias"));
  EXPECT_EQ(in_dialect(Dialect::paper, shape).residual, Residual::identity);

  shape = {.inputs = 8, .heads = 2, .width = 4, .score = Score::gatv2};
  EXPECT_THAT(parameter_names(Dialect::dgl, shape),
              ElementsAre("weight", "weight_bias", "sender_vector"));
  EXPECT_THAT(parameter_names(Dialect::pyg, shape),
              ElementsAre("weight", "weight_bias", "sender_vector", "bias"));
}

}  // namespace
}  // namespace flashgat::testing
