#pragma once

#include "train/learner.h"

namespace flashgat {

/// A learner's epochs, one after another, each trained and validated.
///
/// A small graph's steps are too short to share among threads, whose caches would trade every
/// array several times an epoch. Then one thread trains a round of epochs ahead and copies their
/// weights, while the others validate the round before. The results are those of a single thread.
class Epochs {
 public:
  Epochs(const TrainingData& prepared, Learner& learner);

  struct Finished {
    Epoch epoch;
    const Weights<float>& weights;  ///< Valid until the next call.
  };
  /// May be called recipe.epochs times.
  Finished next();

 private:
  struct Snapshot {
    Epoch epoch;
    Weights<float> weights;
  };

  Epoch train();
  void advance_round();

  const TrainingData& prepared_;
  Learner& learner_;
  int trained_ = 0;

  std::vector<NetworkPass> passes_;  // one for each thread; none if epochs do not overlap
  std::vector<Snapshot> ahead_;      // trained, but not yet validated
  std::vector<Snapshot> ready_;
  size_t handed_out_ = 0;  // of ready_
};

}  // namespace flashgat
