#pragma once

#include "ops/gpu.h"

namespace flashgat::python {

/// A graph as layers run on it: in the host's memory, or on one stream of a GPU.
struct BlockHandle {
  std::shared_ptr<const PlacedBlock> block;
  std::shared_ptr<const GpuBackend> gpu;

  /// Must be taken without the GIL, which its holder needs to allocate.
  std::unique_lock<std::recursive_mutex> hold() const {
    return gpu ? gpu->hold() : std::unique_lock<std::recursive_mutex>();
  }
};

}  // namespace flashgat::python
