#pragma once

#include "train/examples.h"

namespace flashgat {

/// A data set prepared for one recipe.
struct TrainingData {
  TrainingData(const Dataset& dataset, const Recipe& recipe, Device device);

  Problem problem() const { return {spec, data, labels}; }

  Recipe recipe;
  Graph edges;
  ModelSpec spec;
  NetworkData data;
  /// Validates one epoch while the data's own back end trains the next.
  std::shared_ptr<const Backend<float>> second_backend;
  std::shared_ptr<const float> class_weights;  ///< In the back end's memory, if there are any.
  std::optional<Examples> validation;
  std::optional<Examples> test;

  // One step an epoch on the same examples, or on new ones that are cut from the next two.
  std::optional<Examples> train;
  std::vector<std::vector<NodeId>> train_groups;  ///< By graph, or all in one.
  Labels labels;

  /// Of all in the data that training depends on, so that a checkpoint can be matched to it.
  std::string checksum;
};

}  // namespace flashgat
