#pragma once

#include "ops/backend.h"

namespace flashgat {

/// The back end for the CPU. For float32 it is the one with the widest vectors, unless the
/// environment variable FLASHGAT_ISA names another that the processor has, such as AVX2.
template <class T>
const Backend<T>& cpu_backend();

template <>
const Backend<float>& cpu_backend();
template <>
const Backend<double>& cpu_backend();

}  // namespace flashgat
