#pragma once

#include <deque>

#include "train/adam.h"
#include "train/training_data.h"

namespace flashgat {

/// The weights and the optimiser of one seed.
class Learner {
 public:
  Learner(const TrainingData& prepared, uint64_t seed);

  /// Its weights are the initial ones, and give the layout of all others.
  const Model& initial_model() const { return model_; }
  /// [1, all weights], in the back end's memory.
  PlacedWeights<const float> laid_out(ConstView<float> weights) const {
    return {model_.weights(), weights.data};
  }
  MatrixView<float> weights() { return weights_.view(); }
  Adam& optimiser() { return adam_; }
  NetworkPass& pass() { return workers_.front().pass; }

  /// Takes one epoch's steps, and totals their loss in the back end's memory.
  void train(int epoch, LossTotals* totals);

 private:
  // What one thread needs to learn from its parts of a batch.
  struct alignas(64) Worker {
    NetworkPass pass;
    Array<float> grad_logits;
    Array<float> gradients;
    Array<float> of_part;
    int parts = 0;
    LossOutput loss;
    LossTotals totals;
  };

  void add_worker();
  void learn(Worker& worker, const Examples& examples, int64_t labels);
  void step(const Batch& batch, LossOutput out);

  const Backend<float>& backend_;
  const TrainingData& prepared_;
  RandomKey key_;
  Model model_;
  Array<float> weights_;
  Adam adam_;
  std::deque<Worker> workers_;
  Array<float> blending_;  // Adam's moments for the running statistics, which ignore them
};

}  // namespace flashgat
