#pragma once

#include "train/feeds.h"
#include "train/link_examples.h"

namespace flashgat {

/// A data set prepared for one recipe.
struct TrainingData {
  TrainingData(const Dataset& dataset, const Recipe& recipe, Device device);

  Recipe recipe;
  Graph edges;
  ModelSpec spec;
  NetworkData data;
  /// Validates one epoch while the data's own back end trains the next.
  std::shared_ptr<const Backend<float>> second_backend;
  std::shared_ptr<const float> class_weights;  ///< In the back end's memory, if there are any.
  std::optional<Examples> validation;
  std::optional<Examples> test;

  Feed feed;
  int64_t steps_per_epoch = 1;
  std::optional<Examples> train;  ///< If the feed gives the same in every epoch.
  Labels labels;                  ///< If the feed needs them.

  /// Of all in the data that training depends on, so that a checkpoint can be matched to it.
  std::string checksum;

 private:
  TrainingData(const Dataset& dataset, const Recipe& recipe, const RawGraph& visible,
               Device device);
  void prepare_labelled(const Dataset& dataset);
  void prepare_links(const Dataset& dataset);
};

}  // namespace flashgat
