// Every kernel, compiled for the host.
#include "cuda/kernels/all.h"
#include "emulation/warps.h"

namespace flashgat::emulation {
namespace {

template <class Kernel>
void run(const cuda::Launch& launch) {
  const auto& kernel = *reinterpret_cast<const Kernel*>(launch.arguments.data());
  run_blocks(launch.blocks, [&](int) { kernel(); });
}

template <class... Kernel>
void run_listed(cuda::KernelList<Kernel...> /*list*/, const cuda::Launch& launch) {
  std::array{&run<Kernel>...}.at(launch.kernel)(launch);
}

}  // namespace

void run_kernel(const cuda::Launch& launch) { run_listed(cuda::Kernels(), launch); }

}  // namespace flashgat::emulation
