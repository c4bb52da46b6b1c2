#include <chrono>
#include <cmath>

#include "train/checkpoint.h"
#include "train/early_stopping.h"
#include "train/epochs.h"

namespace flashgat {
namespace {

using Clock = std::chrono::steady_clock;

LearningCurves curves_of(const Trained& trained) {
  LearningCurves curves = {{std::ssize(trained.history), 3}, trained.kept_epoch};
  for (const Epoch& epoch : trained.history) {
    const Evaluation validation = epoch.validation.value_or(Evaluation{NAN, NAN});
    std::ranges::copy(std::array{epoch.train_loss, validation.loss, validation.score},
                      curves.epochs.row(epoch.index));
  }
  return curves;
}

class Run {
 public:
  Run(const TrainingData& prepared, const RunOptions& options)
      : prepared_(prepared),
        options_(options),
        backend_(prepared.data.backend()),
        learner_(prepared, options.seed),
        stopping_(prepared.recipe.stop, prepared.recipe.patience, prepared.spec.task),
        trained_{learner_.initial_model()} {
    kept_.resize(backend_, 1, learner_.weights().cols);
    keep(learner_.weights());
    if (!options.resume) return;
    load_checkpoint(options.checkpoint, state());
    for (const Epoch& epoch : trained_.history) judge(epoch);
  }

  Trained finish() && {
    Epochs epochs(prepared_, learner_, static_cast<int>(trained_.history.size()));
    for (bool stopped = false; !stopped && !done();) {
      const auto [epoch, weights] = epochs.next();
      require(std::isfinite(epoch.train_loss + epoch.validation.value_or(Evaluation()).loss),
              "the loss stopped being finite in epoch {}; lower the learning rate or scale the "
              "features",
              epoch.index);
      trained_.history.push_back(epoch);
      if (judge(epoch) && stops_early()) keep(weights);
      if (options_.on_epoch) options_.on_epoch(epoch);
      stopped = pause_if_due(epochs);
    }
    if (!stops_early()) keep(learner_.weights());

    trained_.validation = score(prepared_.validation, learner_.laid_out(kept_), learner_.pass());
    trained_.test = score(prepared_.test, learner_.laid_out(kept_), learner_.pass());
    const std::span<float> values = trained_.model.weights().values();
    backend_.download(kept_.row(0), values.data(), values.size_bytes());
    trained_.model.curves() = curves_of(trained_);
    return std::move(trained_);
  }

 private:
  bool stops_early() const { return prepared_.recipe.stop != Stop::never; }
  bool done() const {
    return std::ssize(trained_.history) >= prepared_.recipe.epochs || stopping_.out_of_patience();
  }
  RunState state() { return {prepared_, options_.seed, learner_, trained_.history, kept_.view()}; }
  void keep(ConstView<float> weights) { backend_.copy(weights, kept_.view(), Write::overwrite); }

  // Returns whether the epoch is the one to keep so far.
  bool judge(const Epoch& epoch) {
    const bool warming_up =
        (epoch.index + 1) * prepared_.steps_per_epoch < prepared_.recipe.warm_up_steps;
    const bool keeps = !stops_early() || warming_up || stopping_.keeps(*epoch.validation);
    if (keeps) trained_.kept_epoch = epoch.index;
    return keeps;
  }

  // Writes a checkpoint, or ends the run, once the learner is no longer ahead of the history.
  bool pause_if_due(Epochs& epochs) {
    interrupt_ = interrupt_ || (options_.interrupted && options_.interrupted());
    const bool saves = !options_.checkpoint.empty();
    const double waited = std::chrono::duration<double>(Clock::now() - saved_).count();
    if (done() || !(interrupt_ || (saves && waited >= options_.checkpoint_seconds))) return false;
    epochs.settle();
    if (!epochs.settled()) return false;
    if (saves) save_checkpoint(options_.checkpoint, state());
    saved_ = Clock::now();
    return trained_.interrupted = interrupt_;
  }

  const TrainingData& prepared_;
  const RunOptions& options_;
  const Backend<float>& backend_;
  Learner learner_;
  EarlyStopping stopping_;
  Trained trained_;
  Array<float> kept_;
  Clock::time_point saved_ = Clock::now();
  bool interrupt_ = false;
};

}  // namespace

struct Trainer::Prepared : TrainingData {
  using TrainingData::TrainingData;
};

Trainer::Trainer(const Dataset& dataset, const Recipe& recipe, Device device)
    : prepared_(std::make_shared<Prepared>(dataset, recipe, device)) {}

Trained Trainer::run(uint64_t seed, const EpochCallback& on_epoch) const {
  return run(RunOptions{seed, on_epoch});
}

Trained Trainer::run(const RunOptions& options) const {
  const auto turn = prepared_->data.backend().hold();
  return Run(*prepared_, options).finish();
}

}  // namespace flashgat
