// The state of a run between two epochs. docs/model-file.md describes the file.
#pragma once

#include "train/learner.h"

namespace flashgat {

struct RunState {
  const TrainingData& prepared;
  uint64_t seed;
  Learner& learner;
  std::vector<Epoch>& history;
  MatrixView<float> kept_weights;  ///< In the back end's memory.
};

void save_checkpoint(const std::filesystem::path& path, const RunState& run);

/// Refuses one from other data, another seed or a recipe that differs in more than its length.
void load_checkpoint(const std::filesystem::path& path, const RunState& run);

}  // namespace flashgat
