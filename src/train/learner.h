#pragma once

#include "train/adam.h"
#include "train/examples.h"

namespace flashgat {

/// A data set prepared for one recipe.
struct TrainingData {
  Recipe recipe;
  ModelSpec spec;
  NetworkData data;
  /// Validates one epoch while the data's own back end trains the next.
  std::shared_ptr<const Backend<float>> second_backend;
  std::optional<Examples> validation;
  std::optional<Examples> test;

  // Either one step an epoch, or steps that are cut from a few graphs each.
  std::optional<Examples> train;
  std::vector<std::vector<NodeId>> train_graphs;
  Labels labels;
};

/// The weights and the optimiser of one seed.
class Learner {
 public:
  Learner(const TrainingData& prepared, uint64_t seed);

  /// Its weights are the initial ones, and give the layout of all others.
  const Model& initial_model() const { return model_; }
  /// [1, all weights], in the back end's memory.
  ConstView<float> weights() const { return weights_; }
  PlacedWeights<const float> laid_out(ConstView<float> weights) const {
    return {model_.weights(), weights.data};
  }
  NetworkPass& pass() { return pass_; }

  /// Takes one epoch's steps, and totals their loss in the back end's memory.
  void train(int epoch, LossTotals* totals);

 private:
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
};

}  // namespace flashgat
