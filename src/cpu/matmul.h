#pragma once

#include "ops/backend.h"

namespace flashgat::cpu {

/// c = a·b, on oneDNN.
void matmul(ConstView<float> a, ConstView<float> b, MatrixView<float> c, Write write);

/// Plain loops: oneDNN has no float64, and gradient checks are small.
void matmul(ConstView<double> a, ConstView<double> b, MatrixView<double> c, Write write);

}  // namespace flashgat::cpu
