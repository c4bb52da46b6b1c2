#pragma once

#include <cmath>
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
  double score = 0;  ///< By the model's metric. Accuracy and its like are fractions. The ROC AUC of
                     ///< one class is NaN.
};

/// "accuracy", "micro_f1", "mae" or "roc_auc"
std::string_view metric_name(Task task, Metric metric = Metric::usual);

/// Such as "accuracy" or "ROC AUC", from a metric's name.
std::string_view metric_label(std::string_view name);

/// Whether a score is better than another: higher, but for a regression's.
bool is_better(Task task, double score, double other);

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
  bool interrupted = false;  ///< Then the model is the best so far.
};

/// Called after each epoch. It may throw to end the run.
using EpochCallback = std::function<void(const Epoch&)>;

struct RunOptions {
  uint64_t seed = 0;
  EpochCallback on_epoch;
  std::function<bool()> interrupted;  ///< Asked after each epoch. True ends the run in good order.

  /// Optional: a file that is kept up to date, at this interval and on an interrupt.
  std::filesystem::path checkpoint;
  double checkpoint_seconds = 60;
  bool resume = false;  ///< Go on from the checkpoint, to the same bits as an unbroken run.
};

/// A data set prepared for one recipe, on which any number of runs can be made.
class Trainer {
 public:
  Trainer(const Dataset& dataset, const Recipe& recipe, Device device = {});

  /// The same seed, machine, device and thread count give the same bits.
  Trained run(uint64_t seed = 0, const EpochCallback& on_epoch = {}) const;
  Trained run(const RunOptions& options) const;

 private:
  struct Prepared;
  std::shared_ptr<const Prepared> prepared_;
};

/// Scores a model on some nodes, graphs or edges of a data set. Empty if none of them has a label.
/// A model that takes labels as input is given those of the training nodes, but never one that it
/// is scored on.
std::optional<Evaluation> evaluate(const Model& model, const Dataset& dataset,
                                   std::span<const NodeId> nodes, Device device = {});

/// One metric, for a model and for the best guess that is the same for every node.
struct Figure {
  std::string name;  ///< accuracy, macro_f1, micro_f1, roc_auc, mae, rmse, r2, hits@K or mrr
  double model = 0;
  double constant = 0;
  double without_graph = NAN;  ///< For a caller who has trained again with 0 hops.
};

/// Every metric that suits the task, on labels as `evaluate` has them. None if there are no labels.
std::vector<Figure> report(const Model& model, const Dataset& dataset,
                           std::span<const NodeId> nodes, Device device = {});

}  // namespace flashgat
