#pragma once

#include <cmath>

#include "ops/backend.h"

namespace flashgat {

/// Adam (Kingma and Ba, 2015) as PyTorch has it, with the L2 term added to the gradient.
class Adam {
 public:
  Adam(size_t size, double learning_rate, double l2)
      : learning_rate_(learning_rate), l2_(l2), means_(size, 0), squares_(size, 0) {}

  int64_t steps() const { return steps_; }

  void step(const Backend<float>& backend, std::span<float> weights,
            std::span<const float> gradients) {
    ++steps_;
    const double mean_bias = 1 - std::pow(kBeta1, steps_);
    const double root_bias = std::sqrt(1 - std::pow(kBeta2, steps_));
    backend.adam(
        {kBeta1, kBeta2, l2_, learning_rate_ * root_bias / mean_bias, kEpsilon * root_bias},
        {weights, gradients, means_, squares_});
  }

 private:
  static constexpr double kBeta1 = 0.9;
  static constexpr double kBeta2 = 0.999;
  static constexpr double kEpsilon = 1e-8;

  double learning_rate_;
  double l2_;
  int64_t steps_ = 0;
  Buffer<float> means_;
  Buffer<float> squares_;
};

}  // namespace flashgat
