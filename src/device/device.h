#pragma once

#include "flashgat/device.h"
#include "ops/gpu.h"

namespace flashgat {

/// The back end for the CPU. For float32 it is the one with the widest vectors, unless the
/// environment variable FLASHGAT_ISA names another that the processor has, such as AVX2.
template <class T>
const HostBackend<T>& cpu_backend();

template <>
const HostBackend<float>& cpu_backend();
template <>
const HostBackend<double>& cpu_backend();

/// The CPU's shared back end, or a new one with a stream of its own on a GPU.
std::shared_ptr<const Backend<float>> open_backend(Device device);

std::shared_ptr<const GpuBackend> open_gpu(int gpu, std::optional<ForeignStream> stream = {});

}  // namespace flashgat
