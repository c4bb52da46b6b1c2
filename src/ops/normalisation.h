// A layer or batch norm and the activation after it: out = activation(x̂·scale + shift).
#pragma once

#include "flashgat/layer_options.h"
#include "ops/memory.h"

namespace flashgat {

/// No view has gaps between rows, but for `out` and the upstream gradient.
template <class T>
struct Normalisation {
  Norm norm = Norm::none;  ///< With none, there is only the activation.
  Activation activation = Activation::none;
  ConstView<T> in;
  const T* scale = nullptr;
  const T* shift = nullptr;
  /// [2, rows] for a layer norm or [2, columns] for a batch norm: the means and the variances.
  ConstView<T> moments;
};

template <class T>
struct NormalisationGradients {
  ConstView<T> upstream;
  MatrixView<T> in;
  MatrixView<T> scale;
  MatrixView<T> shift;
};

}  // namespace flashgat
