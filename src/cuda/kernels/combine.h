// What follows the weighted sum: residual, bias, the mean over heads and the activation.
#pragma once

#include "cuda/kernels/team.h"

namespace flashgat::cuda {

struct Combine {
  In sum;
  In residual;
  const float* bias;
  int residual_step;  ///< From head to head: 0 if it is one head wide. So is the next.
  int bias_step;
  int averaged_heads;  ///< 0 if heads are concatenated, or if there is only one.
  Activation activation;

  template <class L>
  FLASHGAT_DEVICE typename L::Values added(typename L::Values sum, const Columns<L>& columns,
                                           uint32_t row, int head) const {
    if (residual) sum += columns.load(residual.row(row) + int64_t{head} * residual_step);
    if (bias != nullptr) sum += columns.load(bias + int64_t{head} * bias_step);
    return sum;
  }

  /// From the recorded sum.
  template <class L>
  FLASHGAT_DEVICE typename L::Values before_activation(const Columns<L>& columns, uint32_t row,
                                                       int head) const {
    const auto of = [&](int64_t h) {
      return added(columns.load(sum.row(row) + h * columns.end), columns, row, static_cast<int>(h));
    };
    if (averaged_heads == 0) return of(head);
    typename L::Values total = {};
    for (int h = 0; h < averaged_heads; ++h) total += of(h);
    return share() * total;
  }

  /// Each head's in the output.
  FLASHGAT_DEVICE float share() const {
    return averaged_heads == 0 ? 1 : 1 / static_cast<float>(averaged_heads);
  }

  template <int kCount>
  FLASHGAT_DEVICE Floats<kCount> activated(const Floats<kCount>& x) const {
    return registers<kCount>([&](int i) { return activate(activation, x[i]); });
  }
  template <int kCount>
  FLASHGAT_DEVICE Floats<kCount> slopes(const Floats<kCount>& x) const {
    return registers<kCount>([&](int i) { return activation_gradient(activation, x[i]); });
  }
};

/// Its teams are shaped for one head.
template <class L>
struct AverageHeads {
  Combine combine;
  Out output;
  TeamShape shape;
  int64_t tasks;

  FLASHGAT_DEVICE void operator()() const {
    const Team<L> team(shape, tasks);
    team.write(combine.activated(combine.before_activation(team.own, team.task, 0)),
               output.row(team.task));
  }
};

}  // namespace flashgat::cuda
