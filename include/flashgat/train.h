#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "flashgat/dataset.h"
#include "flashgat/model.h"
#include "flashgat/recipe.h"

namespace flashgat {

/// Means over the labels that are present.
struct Evaluation {
  double loss = 0;
  double score = 0;  ///< Accuracy, or micro-F1 for multi-label, as a fraction.
};

/// "accuracy" or "micro_f1"
std::string_view metric_name(Task task);

struct Epoch {
  int index = 0;
  double train_loss = 0;
  std::optional<Evaluation> validation;  ///< Empty if no validation node has a label.
  double seconds = 0;                    ///< Of training and validation; a mean if epochs overlap.
};

struct Trained {
  Model model;
  std::vector<Epoch> history;
  int kept_epoch = -1;  ///< The epoch whose weights the model has and the next two describe.
  std::optional<Evaluation> validation;
  std::optional<Evaluation> test;
};

/// Called after each epoch. It may throw to end the run.
using EpochCallback = std::function<void(const Epoch&)>;

/// A data set prepared for one recipe, on which any number of runs can be made.
class Trainer {
 public:
  Trainer(const Dataset& dataset, const Recipe& recipe, Device device = {});

  /// The same seed, machine, device and thread count give the same bits.
  Trained run(uint64_t seed = 0, const EpochCallback& on_epoch = {}) const;

 private:
  struct Prepared;
  std::shared_ptr<const Prepared> prepared_;
};

/// Scores a model on some nodes of a data set. Empty if none of them has a label.
std::optional<Evaluation> evaluate(const Model& model, const Dataset& dataset,
                                   std::span<const NodeId> nodes, Device device = {});

}  // namespace flashgat
