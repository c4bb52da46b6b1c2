#pragma once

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
  NetworkPass& pass() { return pass_; }

  /// Takes one epoch's steps, and totals their loss in the back end's memory.
  void train(int epoch, LossTotals* totals);

 private:
  void train_by_graphs(int epoch, LossOutput out);
  void train_on_hidden_labels(int epoch, LossOutput out);
  void step(const Examples& examples, LossOutput out);

  const Backend<float>& backend_;
  const TrainingData& prepared_;
  RandomKey key_;
  Model model_;
  Array<float> weights_;
  Array<float> gradients_;
  Adam adam_;
  NetworkPass pass_;
  Array<float> grad_logits_;
  Array<float> blending_;  // Adam's moments for the running statistics, which ignore them
};

}  // namespace flashgat
