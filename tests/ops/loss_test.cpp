#include <cmath>

#include "support/devices.h"
#include "support/helpers.h"
#include "train/adam.h"

namespace flashgat::testing {
namespace {

class EachBackend : public OnDevice {
 protected:
  struct Loss : LossTotals {
    Matrix<float> gradient;
  };

  Loss softmax(const Matrix<float>& logits, const std::vector<int32_t>& classes, float scale = 1) {
    const auto placed = backend().share<int32_t>(classes);
    return run(logits, [&](ConstView<float> in, MatrixView<float> gradient, LossOutput out) {
      backend().softmax_loss(in, {placed.get(), classes.size()}, {gradient, scale}, out);
    });
  }

  template <class Call>
  Loss run(const Matrix<float>& logits, const Call& call) {
    const Placed<float> in(backend(), logits);
    const Placed<float> gradient(backend(), {logits.rows(), logits.cols(), NAN});
    const Placed<LossTotals> totals(backend(), {1, 1, {7, 7, 7, 7, 7}});
    call(in, gradient.view(), {totals.view().data});
    const LossTotals once = totals.fetch()(0, 0);
    call(in, {}, {totals.view().data, Write::accumulate});
    EXPECT_EQ(totals.fetch()(0, 0).labels, 2 * once.labels);
    return {once, gradient.fetch()};
  }
};
INSTANTIATE_TEST_SUITE_P(Ops, EachBackend, each_backend(), device_name);

TEST_P(EachBackend, SoftmaxLossFollowsItsDefinitionAndSkipsMissingRows) {
  for (const int classes : {1, 3, 7, 16, 41, 300}) {
    const Matrix<float> logits = random_matrix(900, classes, classes);
    std::vector<int32_t> labels(900);
    Matrix<float> expected(900, classes);
    LossTotals wanted;
    for (int row = 0; row < 900; ++row) {
      const int label = labels[row] = row % (classes + 1) - 1;
      if (label < 0) continue;
      const float* x = logits.row(row);
      double total = 0;
      for (int c = 0; c < classes; ++c) total += std::exp(double{x[c]});
      for (int c = 0; c < classes; ++c) {
        expected(row, c) =
            static_cast<float>(0.5 * (std::exp(double{x[c]}) / total - (c == label ? 1 : 0)));
      }
      wanted +=
          {std::log(total) - x[label], 1, std::max_element(x, x + classes) - x == label ? 1 : 0};
    }
    const Loss got = softmax(logits, labels, 0.5);
    EXPECT_NEAR(got.loss, wanted.loss, 1e-3);
    EXPECT_EQ(got.labels, wanted.labels);
    EXPECT_EQ(got.hits, wanted.hits);
    EXPECT_THAT(got.gradient.values(), Near(expected));
  }
}

TEST_P(EachBackend, SoftmaxLossSurvivesLargeLogitsAndShowsNans) {
  const std::vector<int32_t> label = {1};
  EXPECT_FLOAT_EQ(softmax(matrix(2, {1e4, -1e4}), label).loss, 2e4);
  EXPECT_TRUE(std::isnan(softmax(matrix(2, {NAN, 0}), label).loss));
  EXPECT_EQ(softmax(matrix(2, {3, 3}), label).hits,
            0);  // a tie goes to the first
}

TEST_P(EachBackend, SigmoidLossCountsForMicroF1AndSkipsMissingLabels) {
  const Placed<float> targets(backend(), matrix(2, {1, 0, 0, 1, NAN, NAN}));
  const Loss got = run(matrix(2, {2, -2, 2, 2, 9, -200}),
                       [&](ConstView<float> in, MatrixView<float> gradient, LossOutput out) {
                         backend().sigmoid_loss(in, targets, {gradient, 1}, out);
                       });
  EXPECT_NEAR(got.loss / 4, 0.626928, 1e-6);
  EXPECT_EQ(std::tuple(got.labels, got.hits, got.false_positives, got.false_negatives),
            std::tuple(4, 2, 1, 0));
  EXPECT_THAT(got.gradient.values(), Near({-0.119203, 0.119203, 0.880797, -0.119203, 0, 0}));
}

TEST_P(EachBackend, SquaredLossSkipsMissingTargets) {
  const Placed<float> targets(backend(), matrix(1, {1, NAN, 3}));
  const Loss got = run(Matrix<float>(3, 1),
                       [&](ConstView<float> in, MatrixView<float> gradient, LossOutput out) {
                         backend().squared_loss(in, targets, {gradient, 0.5}, out);
                       });
  EXPECT_EQ(std::tuple(got.loss / 2, got.labels, got.absolute_error), std::tuple(5, 2, 4));
  EXPECT_THAT(got.gradient.values(), Near({-1, 0, -3}));
}

TEST_P(EachBackend, OrderedPairsAreThoseOfEveryPositiveWithEveryNegative) {
  Matrix<float> logits = random_matrix(500, 2, 0);
  for (float& logit : logits.values()) logit = std::round(3 * logit);  // so that some tie
  std::vector<int32_t> classes(500);
  for (int row = 0; row < 500; ++row) classes[row] = row % 3 - 1;
  int64_t expected = 0;
  for (int positive = 2; positive < 500; positive += 3) {
    for (int negative = 1; negative < 500; negative += 3) {
      const float lead =
          logits(positive, 1) - logits(positive, 0) - logits(negative, 1) + logits(negative, 0);
      expected += lead > 0 ? 2 : lead == 0 ? 1 : 0;
    }
  }
  const Placed<LossTotals> totals(backend(), {1, 1});
  const auto placed = backend().share<int32_t>(classes);
  backend().order_pairs(Placed<float>(backend(), logits), {placed.get(), classes.size()}, 1,
                        totals.view().data);
  EXPECT_EQ(totals.fetch()(0, 0).ordered_pairs, expected);
}

TEST_P(EachBackend, AdamFollowsItsDefinition) {
  constexpr int kSize = 5003;
  const Matrix<float> weights = random_matrix(1, kSize, 0);
  std::vector<double> exact(weights.values().begin(), weights.values().end());
  std::vector<double> mean(kSize);
  std::vector<double> square(kSize);
  const Placed<float> placed(backend(), weights);
  Adam adam(backend(), kSize, 0.01, 0.1);
  for (int step = 1; step <= 5; ++step) {
    const Matrix<float> gradients = random_matrix(1, kSize, step);
    adam.step(placed.view().data, Placed<float>(backend(), gradients).view().data);
    for (int i = 0; i < kSize; ++i) {
      const double g = gradients(0, i) + 0.1 * exact[i];
      mean[i] = 0.9 * mean[i] + 0.1 * g;
      square[i] = 0.999 * square[i] + 0.001 * g * g;
      exact[i] -= 0.01 * mean[i] / (1 - std::pow(0.9, step)) /
                  (std::sqrt(square[i] / (1 - std::pow(0.999, step))) + 1e-8);
    }
  }
  EXPECT_THAT(placed.fetch().values(), Near(std::vector<float>(exact.begin(), exact.end())));
}

}  // namespace
}  // namespace flashgat::testing
