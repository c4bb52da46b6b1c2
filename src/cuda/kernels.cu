#include "cuda/entry_points.h"
#include "cuda/kernels/all.h"

namespace flashgat::cuda {

// How many blocks must fit on a multiprocessor, which caps the registers of a thread.
template <class Kernel>
constexpr int kResidentBlocks = 1;
#ifdef TUNE
template <>
constexpr int kResidentBlocks<Sweep<Forward<Lean, Score::gat>>> = TUNE_F1;
template <>
constexpr int kResidentBlocks<Sweep<Forward<Lean, Score::gatv2>>> = TUNE_F2;
template <>
constexpr int kResidentBlocks<Sweep<BySender<Lean, Score::gat>>> = TUNE_S1;
template <>
constexpr int kResidentBlocks<Sweep<BySender<Lean, Score::gatv2>>> = TUNE_S2;
template <>
constexpr int kResidentBlocks<Sweep<ByReceiver<Lean, Score::gatv2>>> = TUNE_R2;
#endif

template <class Kernel>
__global__ void __launch_bounds__(kBlockThreads, kResidentBlocks<Kernel>)
    run(const __grid_constant__ Kernel kernel) {
  kernel();
}

template <class... Kernel>
const void* entry_point(KernelList<Kernel...> /*list*/, int kernel) {
  static const std::array points = {reinterpret_cast<const void*>(&run<Kernel>)...};
  return points.at(kernel);
}

const void* entry_point(int kernel) { return entry_point(Kernels(), kernel); }

}  // namespace flashgat::cuda
