#pragma once

#include <cmath>

#include "ops/backend.h"

namespace flashgat {

/// Adam (Kingma and Ba, 2015) as PyTorch has it, with the L2 term added to the gradient.
class Adam {
 public:
  Adam(const Backend<float>& backend, int64_t size, double learning_rate, double l2)
      : backend_(backend), learning_rate_(learning_rate), l2_(l2) {
    backend.zero(moments_.resize(backend, 2, size));
  }

  int64_t steps() const { return steps_; }
  /// [2, size]: the means and the squares, in the back end's memory.
  MatrixView<float> moments() { return moments_.view(); }
  void resume(int64_t steps) { steps_ = steps; }

  void step(float* weights, const float* gradients) {
    ++steps_;
    const double mean_bias = 1 - std::pow(kBeta1, static_cast<double>(steps_));
    const double root_bias = std::sqrt(1 - std::pow(kBeta2, static_cast<double>(steps_)));
    backend_.adam(
        {kBeta1, kBeta2, l2_, learning_rate_ * root_bias / mean_bias, kEpsilon * root_bias},
        {moments().cols, weights, gradients, moments_.row(0), moments_.row(1)});
  }

 private:
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  const Backend<float>& backend_;
  double learning_rate_;
  double l2_;
  int64_t steps_ = 0;
  Array<float> moments_;
};

}  // namespace flashgat
