#pragma once

#include "ops/backend.h"

namespace flashgat {

/// Up to this share of non-zeros, features are faster in sparse form.
constexpr double kDensestSparse = 0.2;

/// Node features as a layer reads them: dense rows, or the first rows of a sparse matrix.
template <class T>
struct NodeRows {
  ConstView<T> dense;  ///< For sparse rows it has only the shape.
  const PlacedCsr* sparse = nullptr;

  static NodeRows of(const PlacedCsr& matrix) {
    return {{nullptr, matrix.rows(), matrix.cols()}, &matrix};
  }
  NodeRows first(int64_t rows) const { return {dense.row_range(0, rows), sparse}; }
};

/// out = dropout(input)·weight + bias. Without a weight it is the input, repeated to fill `out`.
template <class T>
struct Projection {
  NodeRows<T> input;
  RowDropout mask;
  int masks = 1;  ///< Mask m decides by column m·F + f and feeds the m-th slice of the output.
  ConstView<T> weight;
  ConstView<T> bias;  ///< Optional.
};

template <class T>
struct ProjectionGradients {
  MatrixView<T> input;  ///< Optional, and only for dense input.
  Write input_write = Write::overwrite;
  MatrixView<T> weight;
  MatrixView<T> bias;
  Write parameter_write = Write::overwrite;  ///< Sparse input can only overwrite.
};

template <class T>
void project(const Backend<T>& backend, const Projection<T>& projection, MatrixView<T> out,
             Array<T>& scratch);

template <class T>
void project_backward(const Backend<T>& backend, const Projection<T>& projection,
                      ConstView<T> grad_out, const ProjectionGradients<T>& gradients,
                      Array<T>& scratch);

}  // namespace flashgat
