// What nvcc compiles, as the host's code calls it.
#pragma once

#include <cuda_runtime_api.h>

#include "cuda/driver.h"

namespace flashgat::cuda {

/// By its place among the Kernels.
const void* entry_point(int kernel);

// As in CUB, a call without space only reports the bytes that it needs.
cudaError_t cub_run(void* space, size_t& bytes, const Sort& sort, cudaStream_t stream);
cudaError_t cub_run(void* space, size_t& bytes, const RunningSum& sum, cudaStream_t stream);

}  // namespace flashgat::cuda
