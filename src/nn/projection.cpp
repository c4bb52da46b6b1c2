#include "nn/projection.h"

namespace flashgat {
namespace {

// A part of the output that has one mask, and the input's columns that it is made from.
struct Slice {
  int64_t output_column;
  int64_t width;
  int64_t input_column;
  RowDropout mask;
};

template <class T, class Body>
void for_each_slice(const Projection<T>& p, int64_t output_width, const Body& body) {
  const int64_t inputs = p.input.dense.cols;
  const int64_t masks = p.mask.dropout.active() ? p.masks : 1;
  const int64_t slices = p.weight ? masks : std::max(masks, output_width / inputs);
  const int64_t width = output_width / slices;
  for (int64_t s = 0; s < slices; ++s) {
    const int64_t input_column = p.weight || width == inputs ? 0 : s * width;
    RowDropout mask = p.mask;
    mask.first_column = (masks > 1 ? s * inputs : 0) + input_column;
    body(Slice{s * width, width, input_column, mask});
  }
}

template <class T>
ConstView<T> masked_input(const Backend<T>& backend, ConstView<T> input, const RowDropout& mask,
                          Array<T>& scratch) {
  if (!mask.dropout.active()) return input;
  backend.dropout(input, mask, scratch.resize(backend, input.rows, input.cols), Write::overwrite);
  return scratch;
}

template <class T>
SparseOperand sparse_operand(const Projection<T>& p) {
  return {p.input.sparse, p.input.dense.rows, p.mask, p.masks};
}

}  // namespace

template <class T>
void project(const Backend<T>& backend, const Projection<T>& p, MatrixView<T> out,
             Array<T>& scratch) {
  if (p.input.sparse != nullptr) {
    backend.sparse_matmul(sparse_operand(p), p.weight, out);
  } else {
    for_each_slice(p, out.cols, [&](const Slice& slice) {
      const MatrixView<T> part = out.col_range(slice.output_column, slice.width);
      if (!p.weight) {
        return backend.dropout(p.input.dense.col_range(slice.input_column, slice.width), slice.mask,
                               part, Write::overwrite);
      }
      backend.matmul(masked_input(backend, p.input.dense, slice.mask, scratch),
                     p.weight.col_range(slice.output_column, slice.width), part, Write::overwrite);
    });
  }
  if (p.bias) backend.copy({p.bias.data, out.rows, out.cols, 0}, out, Write::accumulate);
}

template <class T>
void project_backward(const Backend<T>& backend, const Projection<T>& p, ConstView<T> grad_out,
                      const ProjectionGradients<T>& grad, Array<T>& scratch) {
  if (p.bias) backend.column_sums(grad_out, 1, grad.bias, grad.parameter_write);
  if (p.input.sparse != nullptr) {
    return backend.sparse_matmul_transposed(sparse_operand(p), grad_out, grad.weight);
  }
  for_each_slice(p, grad_out.cols, [&](const Slice& slice) {
    const ConstView<T> g = grad_out.col_range(slice.output_column, slice.width);
    const Write write =
        slice.output_column == slice.input_column ? grad.input_write : Write::accumulate;
    if (!p.weight) {
      if (!grad.input) return;
      return backend.dropout(g, slice.mask, grad.input.col_range(slice.input_column, g.cols),
                             write);
    }
    backend.matmul(masked_input(backend, p.input.dense, slice.mask, scratch).transposed(), g,
                   grad.weight.col_range(slice.output_column, slice.width), grad.parameter_write);
    if (!grad.input) return;
    const ConstView<T> back = p.weight.col_range(slice.output_column, slice.width).transposed();
    if (!slice.mask.dropout.active()) return backend.matmul(g, back, grad.input, write);
    backend.matmul(g, back, scratch.view(), Write::overwrite);
    backend.dropout(scratch, slice.mask, grad.input, write);
  });
}

template void project(const Backend<float>&, const Projection<float>&, MatrixView<float>,
                      Array<float>&);
template void project(const Backend<double>&, const Projection<double>&, MatrixView<double>,
                      Array<double>&);
template void project_backward(const Backend<float>&, const Projection<float>&, ConstView<float>,
                               const ProjectionGradients<float>&, Array<float>&);
template void project_backward(const Backend<double>&, const Projection<double>&, ConstView<double>,
                               const ProjectionGradients<double>&, Array<double>&);

}  // namespace flashgat
