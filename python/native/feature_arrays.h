#pragma once

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "bindings.h"

namespace flashgat::python {

/// Columns, offsets, indices and values.
using SparseRows = std::tuple<int64_t, Input<int64_t, 1>, Input<int32_t, 1>, Input<float, 1>>;
using FeatureArrays = std::variant<Input<float, 2>, SparseRows>;

/// Dense features are borrowed from the array.
inline Features features_of(const FeatureArrays& arrays) {
  if (const auto* dense = std::get_if<0>(&arrays)) return view_of(*dense);
  const auto& [cols, offsets, indices, values] = std::get<SparseRows>(arrays);
  const auto buffer = []<class T>(std::span<const T> given) {
    return Buffer<T>(given.begin(), given.end());
  };
  return Csr<float>{cols, buffer(span_of(offsets)), buffer(span_of(indices)),
                    buffer(span_of(values))};
}

}  // namespace flashgat::python
