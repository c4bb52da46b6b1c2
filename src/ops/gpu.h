// What the CUDA module offers. It is a library of its own, loaded on first use.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "ops/backend.h"
#include "ops/edge_columns.h"

namespace flashgat {

/// Neither of its own calls waits for the GPU. So a fault that they find cannot be thrown: it
/// stops the GPU's work with a message, and a later call fails.
class GpuBackend : public Backend<float> {
 public:
  /// It is a fault if an id is out of range.
  virtual std::shared_ptr<const PlacedBlock> build(const EdgeColumns& edges) const = 0;
  /// It is a fault if `edges` no longer are those that `block` was built from.
  virtual void confirm(const PlacedBlock& block, const EdgeColumns& edges) const = 0;

  /// Gives back the working space that is otherwise kept for the next call.
  virtual void release_workspace() const = 0;
};

/// A CUDA stream of someone else's, with their allocator for it.
struct ForeignStream {
  void* handle = nullptr;
  std::function<std::shared_ptr<void>(size_t bytes)> allocate;
};

class GpuModule {
 public:
  virtual ~GpuModule() = default;

  /// Throws, with the reason, if there is no GPU.
  virtual std::vector<std::string> names() const = 0;
  /// Without a stream, the back end makes its own.
  virtual std::shared_ptr<const GpuBackend> open(int gpu,
                                                 std::optional<ForeignStream> stream) const = 0;
};

}  // namespace flashgat

extern "C" __attribute__((visibility("default"))) const flashgat::GpuModule* flashgat_gpu_module();
