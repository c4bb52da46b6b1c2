// The layer against the float64 reference and against finite differences.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "flashgat/threads.h"
#include "support/devices.h"
#include "support/layer_case.h"
#include "support/reference.h"

namespace flashgat::testing {
namespace {

constexpr double kFloat32Tolerance = 3e-5;
constexpr double kFloat64Tolerance = 1e-11;

template <class Value, class... Others>
Value one_of(Value first, Others... others) {
  return *rc::gen::element(first, others...);
}
bool coin() { return one_of(false, true); }
int from_to(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

LayerOptions any_options() {
  LayerOptions o = {
      .heads = one_of(1, 2, 3, 4, 5, 8, 9, 17),
      .width = one_of(1, 2, 3, 4, 7, 8, 10, 16, 19, 33),
      .score = one_of(Score::gat, Score::gat, Score::gatv2, Score::gatv2, Score::constant),
      .slope = one_of(0.2, 0.0, -0.5, 1.5),
      .projection_bias = coin(),
      .score_bias = coin(),
      .feature_dropout = one_of(0.0, 0.3),
      .attention_dropout = one_of(0.0, 0.4),
      .message_dropout = one_of(0.0, 0.25),
      .mask_per_head = coin(),
      .residual = one_of(Residual::none, Residual::identity, Residual::linear),
      .residual_bias = coin(),
      .bias = coin(),
      .average_heads = coin(),
      .activation = one_of(Activation::none, Activation::relu, Activation::elu),
      .allow_zero_in_degree = true};
  o.add_after_mean = !o.mask_per_head && coin();
  o.edge_inputs = o.score == Score::constant ? 0 : one_of(0, 0, 1, 3);
  o.inputs = o.residual == Residual::identity ? one_of(o.width, std::min(o.added_width(), 64))
                                              : from_to(1, 9);
  if (o.inputs != o.added_width() && o.residual == Residual::identity) o.inputs = o.width;
  return o;
}

CaseShape any_shape() {
  CaseShape shape = {.options = any_options(),
                     .senders = from_to(1, 20),
                     .edges = from_to(0, 80),
                     .samples = one_of(1, 1, 2),
                     .receiver_features = coin(),
                     .edge_weights = one_of(false, false, true),
                     .attention_gradient = one_of(false, false, true),
                     .seed = static_cast<uint64_t>(from_to(0, 1'000'000))};
  shape.receivers =
      coin() ? shape.senders : from_to(0, shape.receiver_features ? 25 : shape.senders);
  LayerOptions& o = shape.options;
  if (coin()) {
    const bool any_width = shape.receiver_features && o.residual != Residual::identity;
    o.receiver_inputs = any_width ? from_to(1, 9) : o.inputs;
  }
  return shape;
}

class Reference : public OnDevice {
 protected:
  void TearDown() override { set_threads(0); }

  // On the CPU, that is in float64 and with each instruction set.
  std::string differences_from(const LayerCase& given, Storage storage = Storage::dense) {
    const Tensors expected = reference::run(given);
    if (uses_gpu()) {
      return differences(run_layer(*open_gpu(0), given, storage), expected, kFloat32Tolerance);
    }
    std::string report =
        differences(run_layer(cpu::float64_backend(), given, storage), expected, kFloat64Tolerance);
    for (const Backend<float>* backend : cpu::float32_backends()) {
      const std::string found =
          differences(run_layer(*backend, given, storage), expected, kFloat32Tolerance);
      if (!found.empty()) report += fmt::format("{}: {}", backend->name(), found);
    }
    return report;
  }
};
INSTANTIATE_TEST_SUITE_P(LayerCall, Reference, each_device(), device_name);

TEST_P(Reference, AnyOptions) {
  rc::detail::checkGTest([&] {
    const CaseShape shape = any_shape();
    RC_LOG() << shape;
    RC_ASSERT(differences_from(random_case(shape)) == "");
  });
}

TEST_P(Reference, SparseFeatures) {
  rc::detail::checkGTest([&] {
    CaseShape shape = any_shape();
    shape.density = one_of(0.05, 0.3, 0.9);
    if (shape.options.residual == Residual::identity) shape.options.residual = Residual::linear;
    if (shape.options.receiver_inputs == 0 && shape.options.heads * shape.options.width < 40)
      shape.options.inputs = 70;
    RC_LOG() << shape;
    RC_ASSERT(differences_from(random_case(shape), Storage::sparse) == "");
  });
}

// Without edge values or message dropout, a GPU has kernels of their own for these widths.
TEST_P(Reference, PlainOptionsAndWidthsOfWholeVectors) {
  rc::detail::checkGTest([&] {
    CaseShape shape = any_shape();
    LayerOptions& o = shape.options;
    o.heads = one_of(1, 3, 4);
    o.width = one_of(4, 8, 12, 24);
    o.message_dropout = o.edge_inputs = 0;
    if (o.residual == Residual::identity) o.inputs = o.width;
    if (o.receiver_inputs > 0) o.receiver_inputs = o.inputs;
    shape.edge_weights = shape.attention_gradient = shape.returns_attention = false;
    RC_LOG() << shape;
    RC_ASSERT(differences_from(random_case(shape)) == "");
  });
}

double dot(const Matrix<double>& a, const Matrix<double>& b) {
  return std::inner_product(a.values().begin(), a.values().end(), b.values().begin(), 0.0);
}

double loss_after_step(LayerCase given, const std::string& name, const Matrix<double>& direction,
                       double step) {
  Buffer<double>& values = given.values[name].values();
  for (size_t i = 0; i < values.size(); ++i) values[i] += step * direction.values()[i];
  Tensors results = run_layer(cpu::float64_backend(), given);
  return dot(results["output"], given.upstream["output"]) +
         dot(results["attention"], given.upstream["attention"]);
}

RC_GTEST_PROP(LayerCall, GradientsEqualFiniteDifferences, ()) {
  constexpr double kStep = 1e-8;  // small enough to cross no kink
  CaseShape shape = any_shape();
  RC_LOG() << shape;
  const LayerCase given = random_case(shape);
  const Tensors gradients = run_layer(cpu::float64_backend(), given);
  shape.seed += 7;
  for (const auto& [name, direction] : random_case(shape).values) {
    const double slope = (loss_after_step(given, name, direction, kStep) -
                          loss_after_step(given, name, direction, -kStep)) /
                         (2 * kStep);
    RC_LOG() << ' ' << name;
    RC_ASSERT(std::abs(slope - dot(gradients.at(name), direction)) <= 1e-4 * (1 + std::abs(slope)));
  }
}

constexpr std::array kScores = {Score::gat, Score::gatv2};

CaseShape plain_shape(Score score, int heads, int width, int nodes, int edges) {
  return {.options = {.inputs = 5,
                      .heads = heads,
                      .width = width,
                      .score = score,
                      .feature_dropout = 0.2,
                      .attention_dropout = 0.3,
                      .activation = Activation::elu,
                      .allow_zero_in_degree = true},
          .senders = nodes,
          .receivers = nodes,
          .edges = edges};
}

TEST_P(Reference, WideRows) {
  for (const Score score : kScores) {
    for (const auto& [heads, width] :
         {std::pair(6, 121), {4, 256}, {1, 700}, {2, 301}, {40, 1}, {33, 3}, {8, 8}, {2, 128}}) {
      CaseShape shape = plain_shape(score, heads, width, 20, 90);
      shape.returns_attention = false;
      EXPECT_EQ(differences_from(random_case(shape)), "") << shape;
      if (width < 300) continue;  // wider heads take several teams on a GPU
      shape.options.edge_inputs = 2;
      shape.options.message_dropout = 0.2;
      shape.options.average_heads = shape.edge_weights = true;
      shape.attention_gradient = shape.returns_attention = true;
      EXPECT_EQ(differences_from(random_case(shape)), "") << shape;
    }
  }
}

TEST_P(Reference, HubsAndManyTasks) {
  for (const Score score : kScores) {
    for (const auto& [threads, width] : {std::pair(1, 5), {2, 4}, {5, 8}}) {
      CaseShape shape = plain_shape(score, 3, width, 2100, 12'000);
      shape.returns_attention = shape.attention_gradient = threads != 2;
      set_threads(threads);
      EXPECT_EQ(
          differences_from(random_case(shape), threads == 2 ? Storage::sparse : Storage::dense), "")
          << shape;
    }
  }
}

TEST_P(Reference, ScoresThatWouldOverflow) {
  for (const Score score : kScores) {
    LayerCase given = random_case(plain_shape(score, 2, 4, 30, 150));
    for (double& value : given.values["sender_vector"].values()) value *= 1024;
    const Tensors expected = reference::run(given);
    if (!uses_gpu()) {
      EXPECT_EQ(differences(run_layer(cpu::float64_backend(), given), expected, 1e-9), "");
    }
    // A float32 score in the thousands is known to about 1e-4.
    EXPECT_EQ(differences({*run_layer(backend(), given).find("output")}, expected, 1e-3), "");
  }
}

TEST_P(Reference, RepeatsBitForBit) {
  set_threads(3);
  for (const Score score : kScores) {
    CaseShape shape = plain_shape(score, 4, 16, 3000, 60'000);
    shape.returns_attention = false;
    const LayerCase given = random_case(shape);
    EXPECT_TRUE(run_layer(backend(), given) == run_layer(backend(), given));
  }
}

}  // namespace
}  // namespace flashgat::testing
