#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flashgat {

/// Where to compute. Arguments and results are always in the host's memory.
struct Device {
  std::optional<int> gpu;  ///< CUDA's number for an NVIDIA GPU. Empty for the CPU.

  /// From "cpu", "cuda" or "cuda:K".
  static Device named(std::string_view name);
  std::string name() const;
};

/// The names of the GPUs that can be used, by number. None without a driver or a CUDA back end.
std::vector<std::string> gpu_names();

}  // namespace flashgat
