#include <cmath>

#include "nn/layer_call.h"
#include "support/devices.h"
#include "support/helpers.h"
#include "support/reference.h"

namespace flashgat::testing {
namespace {

constexpr int kRows = 2000;
constexpr int kColumns = 101;
constexpr double kRate = 0.6;

Matrix<float> mask(const RowDropout& dropout,
                   const Backend<float>& backend = *cpu::float32_backends()[0]) {
  const Placed<float> values(backend, {kRows, kColumns, 1});
  backend.dropout(values, dropout, values.view(), Write::overwrite);
  return values.fetch();
}

// The share of places that both masks keep, in standard errors from that of independent masks.
double dependence(ConstView<float> a, ConstView<float> b) {
  double both = 0;
  for (int64_t r = 0; r < a.rows; ++r) {
    for (int64_t c = 0; c < a.cols; ++c) both += a(r, c) != 0 && b(r, c) != 0 ? 1 : 0;
  }
  const auto count = static_cast<double>(a.size());
  const double chance = (1 - kRate) * (1 - kRate);
  return std::abs(both / count - chance) / std::sqrt(chance * (1 - chance) / count);
}

using Masks = OnDevice;
INSTANTIATE_TEST_SUITE_P(Dropout, Masks, each_backend(), device_name);

TEST_P(Masks, AreTheDefinedOnes) {
  const Dropout dropout = {kRate, RandomKey(3)};
  const Matrix<float> made = mask({dropout, {}, 7}, backend());
  for (int at = 0; at < kRows * kColumns; ++at) {
    ASSERT_FLOAT_EQ(made.values()[at],
                    reference::dropout_factor(dropout, at / kColumns, 7 + at % kColumns));
  }
}

TEST(Dropout, DropsAtItsRateAndKeepsTheMean) {
  for (const double rate : {0.01, 0.3, 0.6, 0.95}) {
    const Buffer<float> values = mask({{rate, RandomKey(1)}}).values();
    const auto count = static_cast<double>(values.size());
    const double error = std::sqrt(rate * (1 - rate) / count);
    EXPECT_NEAR(static_cast<double>(std::ranges::count(values, 0.0F)) / count, rate, 4 * error);
    EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0) / count, 1,
                4 * error / (1 - rate));
  }
}

TEST(Dropout, MasksAreIndependentAcrossStepsLayersSitesAndHeads) {
  const auto at = [](int step, int layer, DropoutSite site, int head) {
    return mask({{kRate, RandomKey(0).derive(step).derive(layer).derive(site)},
                 {},
                 int64_t{head} * kColumns});
  };
  const Matrix<float> first = at(0, 0, DropoutSite::features, 0);
  for (int other = 1; other < 8; ++other) {
    EXPECT_LT(dependence(first, at(other, 0, DropoutSite::features, 0)), 4) << "step " << other;
    EXPECT_LT(dependence(first, at(0, other, DropoutSite::features, 0)), 4) << "layer " << other;
    EXPECT_LT(dependence(first, at(0, 0, DropoutSite::features, other)), 4) << "head " << other;
  }
  EXPECT_LT(dependence(first, at(0, 0, DropoutSite::attention, 0)), 4);
  EXPECT_LT(dependence(at(1, 0, DropoutSite::features, 0), at(0, 1, DropoutSite::features, 0)), 4);
  EXPECT_GT(dependence(first, first), 100);
}

TEST(Dropout, NeighbouringRowsAndColumnsAreIndependent) {
  const Matrix<float> made = mask({{kRate, RandomKey(9)}});
  const ConstView<float> all = made;
  for (int gap = 1; gap <= 16; ++gap) {  // attention's heads are neighbouring columns
    EXPECT_LT(dependence(all.col_range(0, kColumns - gap), all.col_range(gap, kColumns - gap)), 5);
    EXPECT_LT(dependence(all.row_range(0, kRows - gap), all.row_range(gap, kRows - gap)), 5);
  }
}

}  // namespace
}  // namespace flashgat::testing
