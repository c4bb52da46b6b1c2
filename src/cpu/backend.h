#pragma once

#include <vector>

#include "ops/backend.h"

namespace flashgat::cpu {

/// A float32 back end for each instruction set that this processor has, the fastest first.
std::vector<const HostBackend<float>*> float32_backends();

const HostBackend<double>& float64_backend();

}  // namespace flashgat::cpu
