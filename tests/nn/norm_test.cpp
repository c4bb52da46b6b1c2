// Norms and linear layers against their definitions and finite differences.
#include <cmath>

#include "flashgat/layer.h"
#include "support/devices.h"
#include "support/helpers.h"
#include "support/layer_case.h"

namespace flashgat::testing {
namespace {

LayerCase norm_case(Score score, Norm norm, int nodes, int width) {
  return random_case({.options = {.inputs = 5,
                                  .heads = 2,
                                  .width = width,
                                  .score = score,
                                  .feature_dropout = 0.2,
                                  .activation = Activation::elu,
                                  .allow_zero_in_degree = true,
                                  .norm = norm},
                      .senders = nodes,
                      .receivers = nodes,
                      .edges = 6 * nodes,
                      .returns_attention = false});
}

// ELU of the normalised output of the same layer without either.
Matrix<double> by_definition(LayerCase given) {
  const Norm norm = std::exchange(given.shape.options.norm, Norm::none);
  given.shape.options.activation = Activation::none;
  Matrix<double> out = run_layer(cpu::float64_backend(), given).at("output");
  const MatrixView<double> groups = norm == Norm::batch ? out.view().transposed() : out.view();
  for (int64_t g = 0; g < groups.rows && norm != Norm::none; ++g) {
    double mean = 0;
    double variance = 0;
    const auto size = static_cast<double>(groups.cols);
    for (int64_t i = 0; i < groups.cols; ++i) mean += groups(g, i) / size;
    for (int64_t i = 0; i < groups.cols; ++i) variance += std::pow(groups(g, i) - mean, 2) / size;
    for (int64_t i = 0; i < groups.cols; ++i) {
      const int64_t c = norm == Norm::batch ? g : i;
      groups(g, i) =
          (groups(g, i) - mean) / std::sqrt(variance + 1e-5) * given.values["norm_scale"](0, c) +
          given.values["norm_shift"](0, c);
    }
  }
  for (double& value : out.values()) value = value > 0 ? value : std::expm1(value);
  return out;
}

template <class Check>
void for_each_form(const Check& check) {
  for (const Score score : {Score::none, Score::gat}) {
    for (const Norm norm : {Norm::none, Norm::layer, Norm::batch}) check(score, norm);
  }
}

TEST(Norm, Float64FollowsTheDefinitionAndFiniteDifferences) {
  for_each_form([](Score score, Norm norm) {
    const LayerCase given = norm_case(score, norm, 14, 3);
    const Tensors got = run_layer(cpu::float64_backend(), given);
    EXPECT_EQ(differences({*got.find("output")}, {{"output", by_definition(given)}}, 1e-9), "");
    const auto loss = [&](const std::string& name, size_t at, double step) {
      LayerCase moved = given;
      moved.values[name].values()[at] += step;
      const Buffer<double> out = by_definition(moved).values();
      return std::inner_product(out.begin(), out.end(),
                                given.upstream.at("output").values().begin(), 0.0);
    };
    for (const auto& [name, values] : given.values) {
      for (size_t at = 0; name != "norm_statistics" && at < values.values().size(); at += 4) {
        EXPECT_NEAR(got.at(name).values()[at],
                    (loss(name, at, 1e-7) - loss(name, at, -1e-7)) / 2e-7, 1e-5)
            << name << given.shape;
      }
    }
  });
}

using Norms = OnDevice;
INSTANTIATE_TEST_SUITE_P(Nn, Norms, each_backend(), device_name);

TEST_P(Norms, EqualFloat64) {
  for_each_form([&](Score score, Norm norm) {
    for (const auto& [nodes, width] : {std::pair(9, 4), {40, 37}, {2500, 5}}) {
      const LayerCase given = norm_case(score, norm, nodes, width);
      Tensors got = run_layer(backend(), given);
      if (norm == Norm::batch) got.erase("bias");  // a sum of large terms that cancel to 0
      EXPECT_EQ(differences(got, run_layer(cpu::float64_backend(), given), 3e-5), "")
          << given.shape;
    }
  });
}

TEST(Norm, ABatchNormServesFromItsRunningStatistics) {
  Layer layer({.inputs = 1, .width = 1, .score = Score::none, .bias = false, .norm = Norm::batch});
  *layer.parameters()[Parameter::weight].data = 1;
  std::ranges::copy(std::array{3.0F, 4.0F}, layer.parameters()[Parameter::norm_statistics].data);
  const Graph graph(2, {}, {});
  const Matrix<float> x = matrix(1, {1, 7});
  EXPECT_THAT(layer.forward(graph, {.features = x, .for_backward = false}).output.values(),
              Near({-1, 2}));
  const LayerPass training = layer.forward(graph, {x});
  EXPECT_THAT(training.output.values(), Near({-1, 1}));
  EXPECT_THAT(Matrix<float>(layer.backward(training, {x}).parameters()[Parameter::norm_statistics])
                  .values(),
              Near({4, 9}));
}

}  // namespace
}  // namespace flashgat::testing
