#pragma once

#include "cuda/driver.h"
#include "ops/gpu.h"

namespace flashgat::cuda {

std::shared_ptr<const GpuBackend> make_backend(std::unique_ptr<Driver> driver);

}  // namespace flashgat::cuda
