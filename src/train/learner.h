#pragma once

#include "train/adam.h"
#include "train/examples.h"

namespace flashgat {

/// A data set prepared for one recipe.
struct TrainingData {
  Recipe recipe;
  ModelSpec spec;
  NetworkData data;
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

  const Model& model() const { return model_; }
  NetworkPass& pass() { return pass_; }

  /// Takes one epoch's steps, and returns the mean loss over their labels.
  double train(int epoch);

 private:
  double step(const Examples& examples);

  const Backend<float>& backend_;
  const TrainingData& prepared_;
  RandomKey key_;
  Model model_;
  Weights<float> gradients_;
  Adam adam_;
  NetworkPass pass_;
  Matrix<float> grad_logits_;
};

}  // namespace flashgat
