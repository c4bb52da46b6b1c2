#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "cuda/entry_points.h"

namespace flashgat::cuda {

cudaError_t cub_run(void* space, size_t& bytes, const Sort& sort, cudaStream_t stream) {
  return cub::DeviceRadixSort::SortPairs(space, bytes, sort.keys, sort.sorted_keys, sort.values,
                                         sort.sorted_values, sort.count, 0, sort.key_bits, stream);
}

cudaError_t cub_run(void* space, size_t& bytes, const RunningSum& sum, cudaStream_t stream) {
  return cub::DeviceScan::ExclusiveSum(space, bytes, sum.values, sum.count, stream);
}

}  // namespace flashgat::cuda
