// Layer and batch norms, an element to a thread. Their sums are SumColumns'.
//
// With g the gradient behind the activation, and means taken along the normalised axis, the
// input's gradient is (g·scale − mean(g·scale) − x̂·mean(g·scale·x̂)) / deviation.
#pragma once

#include "cuda/kernels/numbers.h"

namespace flashgat::cuda {

struct NormInputs {
  Norm norm;
  Activation activation;
  ConstView<float> in;
  const float* scale;
  const float* shift;
  In moments;

  struct Element {
    int64_t row;
    int64_t column;
    int64_t group;  ///< The row or the column.
  };
  FLASHGAT_DEVICE Element element(int64_t i) const {
    return {i / in.cols, i % in.cols, norm == Norm::layer ? i / in.cols : i % in.cols};
  }
  FLASHGAT_DEVICE float centred(const Element& e) const {
    return in.row(e.row)[e.column] - (norm == Norm::none ? 0 : moments.row(0)[e.group]);
  }
  FLASHGAT_DEVICE float inverse(const Element& e) const {
    return norm == Norm::none ? 1 : inverse_deviation(moments.row(1)[e.group]);
  }
  FLASHGAT_DEVICE float standard(const Element& e) const { return centred(e) * inverse(e); }
  FLASHGAT_DEVICE float scaled(const Element& e) const {
    return norm == Norm::none ? standard(e) : fmaf(standard(e), scale[e.column], shift[e.column]);
  }
};

struct SquareDeviations {
  NormInputs inputs;
  float* out;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const float deviation = inputs.centred(inputs.element(i));
    out[i] = deviation * deviation;
  }
};

struct Normalise {
  NormInputs inputs;
  MatrixView<float> out;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const NormInputs::Element e = inputs.element(i);
    out.row(e.row)[e.column] = activate(inputs.activation, inputs.scaled(e));
  }
};

/// Writes g and g·x̂.
struct UndoActivation {
  NormInputs inputs;
  ConstView<float> upstream;
  float* g;
  float* gx;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const NormInputs::Element e = inputs.element(i);
    g[i] = upstream.row(e.row)[e.column] * activation_gradient(inputs.activation, inputs.scaled(e));
    gx[i] = g[i] * inputs.standard(e);
  }
};

/// Turns g into the input's gradient. A batch norm's sums lack the scale, which is the column's.
struct UndoNorm {
  NormInputs inputs;
  const float* sums_of_g;
  const float* sums_of_gx;
  float* g;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const NormInputs::Element e = inputs.element(i);
    const float scale = inputs.scale[e.column];
    const float share = inputs.norm == Norm::layer ? 1 / static_cast<float>(inputs.in.cols)
                                                   : scale / static_cast<float>(inputs.in.rows);
    const float sums = sums_of_g[e.group] + inputs.standard(e) * sums_of_gx[e.group];
    g[i] = (g[i] * scale - sums * share) * inputs.inverse(e);
  }
};

}  // namespace flashgat::cuda
