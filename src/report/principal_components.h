#pragma once

#include <array>

#include "flashgat/matrix.h"

namespace flashgat {

struct PrincipalComponents {
  Matrix<float> places;               ///< [rows, 2]
  std::array<double, 2> shares = {};  ///< Of the variance.
};

/// The first two.
PrincipalComponents principal_components(Matrix<float> rows);

}  // namespace flashgat
