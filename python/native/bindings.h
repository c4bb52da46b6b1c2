// What the parts of the module flashgat._core share. The package's Python code is its only caller.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <span>
#include <vector>

#include "flashgat/matrix.h"

namespace flashgat::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class T, size_t kAxes>
using Input = nb::ndarray<nb::numpy, const T, nb::ndim<kAxes>, nb::c_contig, nb::device::cpu>;
template <class T>
using Output = nb::ndarray<nb::numpy, T>;

template <class T>
std::span<const T> span_of(const Input<T, 1>& array) {
  return {array.data(), array.size()};
}
template <class T>
std::vector<T> vector_of(const Input<T, 1>& array) {
  return {array.data(), array.data() + array.size()};
}
inline ConstView<float> view_of(const Input<float, 2>& array) {
  return {array.data(), array.shape_ptr()[0], array.shape_ptr()[1]};
}

/// A read-only array over memory that the method's object owns.
template <class T>
Output<const T> borrowed(std::span<const T> values) {
  return {values.data(), {values.size()}};
}

/// An array that takes over the matrix's memory. Needs the GIL.
template <class T>
Output<T> to_numpy(Matrix<T> matrix) {
  auto* kept = new Matrix<T>(std::move(matrix));
  const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<Matrix<T>*>(p); });
  return {
      kept->row(0), {static_cast<size_t>(kept->rows()), static_cast<size_t>(kept->cols())}, owner};
}

/// Runs work() without the GIL, and returns its matrix as an array.
template <class Work>
Output<float> computed(const Work& work) {
  return to_numpy([&] {
    const nb::gil_scoped_release released;
    return work();
  }());
}

void bind_graph(nb::module_& module);
void bind_blocks(nb::module_& module);
void bind_dataset(nb::module_& module);
void bind_explain(nb::module_& module);
void bind_layer(nb::module_& module);
void bind_model(nb::module_& module);
void bind_tables(nb::module_& module);
void bind_train(nb::module_& module);

}  // namespace flashgat::python
