#pragma once

#include "core/parallel.h"
#include "cuda/driver.h"

namespace flashgat::emulation {

/// Runs body(0) as each thread of so many blocks, a warp at a time. It is an error if the lanes of
/// a warp do not all make the same shuffles.
void run_blocks(int64_t blocks, TaskRef body);

void run_kernel(const cuda::Launch& launch);

}  // namespace flashgat::emulation
