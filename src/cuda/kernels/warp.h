// All that a kernel asks of the GPU. Outside nvcc these are only declared, and the tests define
// them on an emulation of 32 lanes. All lanes of a warp must make the same shuffles, in order.
#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define FLASHGAT_DEVICE __device__ __forceinline__
#define FLASHGAT_UNROLL _Pragma("unroll")
#else
#define FLASHGAT_DEVICE inline
#define FLASHGAT_UNROLL
#endif

namespace flashgat::cuda {

constexpr int kWarpLog2 = 5;
constexpr int kWarp = 1 << kWarpLog2;
constexpr int kBlockThreads = 64;  // few, since a block keeps its place until its last row is done

#ifdef __CUDACC__
FLASHGAT_DEVICE int64_t thread_number() {
  return int64_t{blockIdx.x} * kBlockThreads + threadIdx.x;
}
FLASHGAT_DEVICE uint32_t shuffle_word(uint32_t word, int lane_bits) {
  return __shfl_xor_sync(~0U, word, lane_bits);
}
FLASHGAT_DEVICE bool warp_any(bool vote) { return __any_sync(~0U, vote); }
FLASHGAT_DEVICE float exponential(float x) { return __expf(x); }
// The system call behind assert(), which NDEBUG would remove.
extern "C" __device__ void __assertfail(const char*, const char*, unsigned, const char*, size_t);
FLASHGAT_DEVICE void fault(const char* message) {
  __assertfail(message, "flashgat", 0, "reading edges", 1);
}
#else
int64_t thread_number();
/// The word of the lane whose number differs from this one's in `lane_bits`.
uint32_t shuffle_word(uint32_t word, int lane_bits);
bool warp_any(bool vote);
inline float exponential(float x) { return std::exp(x); }
/// Ends all work on the GPU.
void fault(const char* message);
#endif

template <class T>
FLASHGAT_DEVICE T shuffle(T value, int lane_bits) {
  uint32_t words[sizeof(T) / 4];  // NOLINT(*-avoid-c-arrays)
  memcpy(words, &value, sizeof(T));
  FLASHGAT_UNROLL
  for (uint32_t& word : words) word = shuffle_word(word, lane_bits);
  memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

/// Gives each of 2^lanes_log2 neighbouring lanes the combination of their values.
template <class T, class Combine>
FLASHGAT_DEVICE T across_lanes(T value, int lanes_log2, const Combine& combine) {
  FLASHGAT_UNROLL
  for (int bit = 0; bit < kWarpLog2; ++bit) {
    if (bit >= lanes_log2) break;
    value = combine(value, shuffle(value, 1 << bit));
  }
  return value;
}

template <class T>
FLASHGAT_DEVICE T sum_lanes(T value, int lanes_log2) {
  return across_lanes(value, lanes_log2, [](T a, const T& b) { return a += b; });
}

}  // namespace flashgat::cuda
