#include "report/principal_components.h"

#include <numeric>

#include "device/device.h"

namespace flashgat {
namespace {

double dot_of(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

// Gram and Schmidt. An axis that has nothing left becomes 0.
void make_orthonormal(Matrix<float>& axes) {
  const std::span<float> first(axes.row(0), axes.cols());
  for (int64_t i = 0; i < axes.rows(); ++i) {
    const std::span<float> axis(axes.row(i), axes.cols());
    const double before = dot_of(axis, axis);
    const auto along = static_cast<float>(i == 0 ? 0 : dot_of(axis, first));
    std::ranges::transform(axis, first, axis.begin(),
                           [&](float own, float other) { return own - along * other; });
    const double square = dot_of(axis, axis);
    for (float& value : axis)
      value = square > 1e-10 * before ? static_cast<float>(value / std::sqrt(square)) : 0;
  }
}

}  // namespace

PrincipalComponents principal_components(Matrix<float> rows) {
  constexpr int kRounds = 200;
  const Backend<float>& cpu = cpu_backend<float>();
  Matrix<float> mean(1, rows.cols());
  cpu.column_sums(rows, -1 / static_cast<float>(std::max<int64_t>(rows.rows(), 1)), mean.view(),
                  Write::overwrite);
  cpu.copy({mean.row(0), rows.rows(), rows.cols(), 0}, rows.view(), Write::accumulate);
  const ConstView<float> centred = rows;
  Matrix<float> covariance(rows.cols(), rows.cols());
  cpu.matmul(centred.transposed(), centred, covariance.view(), Write::overwrite);

  Matrix<float> axes(2, rows.cols());
  Matrix<float> next = axes;
  RandomStream random{RandomKey(0)};
  for (float& value : axes.values()) value = static_cast<float>(random.normal());
  for (int round = 0; round < kRounds; ++round) {  // power iteration
    cpu.matmul(axes, covariance, next.view(), Write::overwrite);
    std::swap(axes, next);
    make_orthonormal(axes);
  }

  PrincipalComponents found = {{rows.rows(), 2}};
  cpu.matmul(centred, axes.view().transposed(), found.places.view(), Write::overwrite);
  const double total = std::max(dot_of(rows.values(), rows.values()), 1e-300);
  for (int64_t at = 0; at < 2 * rows.rows(); ++at)
    found.shares[at % 2] += std::pow(found.places.values()[at], 2) / total;
  return found;
}

}  // namespace flashgat
