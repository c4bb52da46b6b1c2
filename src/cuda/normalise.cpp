#include "cuda/normalise.h"

namespace flashgat::cuda {
namespace {

NormInputs inputs_of(const Normalisation<float>& step) {
  return {step.norm, step.activation, step.in, step.scale, step.shift, step.moments};
}

}  // namespace

void find_moments(Launcher& gpu, Norm norm, ConstView<float> in, MatrixView<float> out) {
  const auto average = [&](ConstView<float> values, float* to) {
    const ConstView<float> groups = norm == Norm::layer ? values.transposed() : values;
    gpu.sum_columns(
        {{.in = groups, .out = to, .scale = 1 / std::max(1.0F, static_cast<float>(groups.rows))}});
  };
  average(in, out.row(0));
  const MatrixView<float> squares =
      gpu.workspace().norm_terms.resize(gpu.queue(), in.rows, in.cols);
  gpu.queue().for_each(in.size(),
                       SquareDeviations{{.norm = norm, .in = in, .moments = out}, squares.data});
  average(squares, out.row(1));
}

void normalise(Launcher& gpu, const Normalisation<float>& step, MatrixView<float> out) {
  gpu.queue().for_each(out.size(), Normalise{inputs_of(step), out});
}

void normalise_backward(Launcher& gpu, const Normalisation<float>& step,
                        const NormalisationGradients<float>& grad) {
  const Queue& queue = gpu.queue();
  const MatrixView<float> g = grad.in;
  const MatrixView<float> gx = gpu.workspace().norm_terms.resize(queue, g.rows, g.cols);
  queue.for_each(g.size(), UndoActivation{inputs_of(step), grad.upstream, g.data, gx.data});
  if (step.norm == Norm::none) return;
  gpu.sum_columns({{g, grad.shift.data}, {gx, grad.scale.data}});

  UndoNorm undo = {inputs_of(step), grad.shift.data, grad.scale.data, g.data};
  if (step.norm == Norm::layer && g.rows > 0) {
    const MatrixView<float> sums = gpu.workspace().row_sums.resize(queue, 2, g.rows);
    const auto scaled_rows = [&](ConstView<float> terms, float* out) {
      return ColumnSum{terms.transposed(), out, Write::overwrite, step.scale,
                       static_cast<int>(g.rows)};
    };
    gpu.sum_columns({scaled_rows(g, sums.row(0)), scaled_rows(gx, sums.row(1))});
    undo.sums_of_g = sums.row(0);
    undo.sums_of_gx = sums.row(1);
  }
  queue.for_each(g.size(), undo);
}

}  // namespace flashgat::cuda
