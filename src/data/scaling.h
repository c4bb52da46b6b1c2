#pragma once

#include <cmath>
#include <span>

#include "flashgat/dataset.h"

namespace flashgat {

/// Of the values that are not NaN. The deviation is 1 where it would be 0.
inline Scaling fit_scaling(std::span<const double> values) {
  // Welford's method, in a type whose squares do not overflow.
  long double count = 0;
  long double mean = 0;
  long double squares = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    const long double step = value - mean;
    mean += step / ++count;
    squares += step * (value - mean);
  }
  return {static_cast<double>(mean),
          squares > 0 ? static_cast<double>(std::sqrt(squares / count)) : 1};
}

}  // namespace flashgat
