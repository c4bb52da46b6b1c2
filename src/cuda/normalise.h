#pragma once

#include "cuda/launcher.h"
#include "ops/normalisation.h"

namespace flashgat::cuda {

void find_moments(Launcher& gpu, Norm norm, ConstView<float> in, MatrixView<float> out);
void normalise(Launcher& gpu, const Normalisation<float>& step, MatrixView<float> out);
void normalise_backward(Launcher& gpu, const Normalisation<float>& step,
                        const NormalisationGradients<float>& grad);

}  // namespace flashgat::cuda
