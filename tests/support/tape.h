// Reverse-mode differentiation of scalars, so that the reference needs no backward pass of its own.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <vector>

namespace flashgat::reference {

struct Number {
  double value = 0;
  size_t index = 0;  ///< On the tape. Constants all share 0.
};

class Tape {
 public:
  Number variable(double value) { return record(value, {}, 0, {}, 0); }

  Number add(Number a, Number b) { return record(a.value + b.value, a, 1, b, 1); }
  Number multiply(Number a, Number b) { return record(a.value * b.value, a, b.value, b, a.value); }
  Number scale(Number a, double factor) { return record(a.value * factor, a, factor, {}, 0); }
  Number exp(Number a) { return record(std::exp(a.value), a, std::exp(a.value), {}, 0); }
  Number divide(Number a, Number b) {
    return record(a.value / b.value, a, 1 / b.value, b, -a.value / (b.value * b.value));
  }
  Number add_product(Number sum, Number a, Number b) { return add(sum, multiply(a, b)); }

  /// The derivative of `result` by every number so far, by index.
  std::vector<double> derivatives(Number result) const {
    std::vector<double> of(steps_.size(), 0);
    of[result.index] = 1;
    for (size_t i = result.index; i > 0; --i) {
      for (const auto& [operand, slope] : steps_[i]) of[operand] += of[i] * slope;
    }
    return of;
  }

 private:
  Number record(double value, Number a, double by_a, Number b, double by_b) {
    steps_.push_back({{{a.index, by_a}, {b.index, by_b}}});
    return {value, steps_.size() - 1};
  }

  std::vector<std::array<std::pair<size_t, double>, 2>> steps_ = {{}};
};

}  // namespace flashgat::reference
