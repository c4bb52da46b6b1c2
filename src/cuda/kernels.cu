#include "cuda/entry_points.h"
#include "cuda/kernels/all.h"

namespace flashgat::cuda {

// Without a least number of blocks, the compiler spills registers to reach one of its own choosing.
template <class Kernel>
__global__ void __launch_bounds__(kBlockThreads, 1) run(const __grid_constant__ Kernel kernel) {
  kernel();
}

template <class... Kernel>
const void* entry_point(KernelList<Kernel...> /*list*/, int kernel) {
  static const std::array points = {reinterpret_cast<const void*>(&run<Kernel>)...};
  return points.at(kernel);
}

const void* entry_point(int kernel) { return entry_point(Kernels(), kernel); }

}  // namespace flashgat::cuda
