#pragma once

#include "train/learner.h"

namespace flashgat {

/// A learner's epochs, one after another, each trained and validated.
///
/// A small graph's steps are too short to share among threads, whose caches would trade every
/// array several times an epoch, and too short to fill a GPU. Then a round of epochs is trained
/// ahead and their weights are copied, while other threads, or another stream, validate the round
/// before. The results are those of one epoch after another.
class Epochs {
 public:
  Epochs(const TrainingData& prepared, Learner& learner, int done);

  struct Finished {
    Epoch epoch;
    ConstView<float> weights;  ///< In the back end's memory. Valid until the next call.
  };
  /// May be called until recipe.epochs are done.
  Finished next();

  /// Asks that nothing be trained ahead until the epochs are next settled.
  void settle() { settling_ = !settled(); }
  /// Whether the learner stands at the last epoch that was handed out.
  bool settled() const { return ahead_.epochs.empty() && handed_out_ == ready_.epochs.size(); }

 private:
  struct Round {
    std::vector<Epoch> epochs;
    std::vector<Array<float>> weights;
  };
  struct Validator {
    NetworkPass pass;
    Array<float> weights;
  };

  Finished next_alone();
  void advance_round();
  void train_ahead();
  void validate(Validator& validator, size_t ready_epoch);

  const TrainingData& prepared_;
  const Backend<float>& backend_;
  Learner& learner_;
  int trained_;
  bool settling_ = false;
  Array<LossTotals> totals_;  // [training, validation] × the epochs of a round

  std::vector<Validator> validators_;  // one for each thread; none if epochs do not overlap
  Round ahead_;                        // trained, but not yet validated
  Round ready_;
  size_t handed_out_ = 0;  // of ready_
};

}  // namespace flashgat
