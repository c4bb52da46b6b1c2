#pragma once

#include "cuda/launcher.h"
#include "ops/attention.h"

namespace flashgat::cuda {

void attend(Launcher& gpu, const Attention<float>& attention, AttentionRecord<float>& record,
            const AttentionResults<float>& results);
void attend_backward(Launcher& gpu, const AttentionBackward<float>& pass);

}  // namespace flashgat::cuda
