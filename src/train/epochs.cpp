#include "train/epochs.h"

#include <atomic>
#include <chrono>

#include "core/parallel.h"

namespace flashgat {
namespace {

constexpr int kRound = 8;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// Decided from sizes and never from a clock, so that a run repeats bit for bit.
bool worth_overlapping(const TrainingData& prepared, int64_t weights) {
  constexpr int64_t kMostWeights = 1 << 19;  // two rounds of copies are kept
  constexpr int64_t kMostCycles = 50'000'000;
  constexpr int64_t kCyclesLostBySharing = 2'000'000;
  if (!prepared.train || !prepared.validation) return false;
  const int64_t training = 3 * forward_cycles(prepared.train->input, prepared.spec.layers);
  const int64_t epoch = training + forward_cycles(prepared.validation->input, prepared.spec.layers);
  if (weights > kMostWeights || epoch > kMostCycles) return false;
  return !prepared.data.backend().is_host() ||
         (threads() > 1 && training <= epoch / threads() + kCyclesLostBySharing);
}

}  // namespace

Epochs::Epochs(const TrainingData& prepared, Learner& learner, int done)
    : prepared_(prepared), backend_(prepared.data.backend()), learner_(learner), trained_(done) {
  const bool overlaps = worth_overlapping(prepared, learner.weights().size());
  totals_.resize(backend_, 2, overlaps ? kRound : 1);
  const int validators = backend_.is_host() ? std::min(threads(), kRound + 1) : 1;
  for (int i = 0; overlaps && i < validators; ++i) {
    validators_.push_back({{*prepared.second_backend, prepared.spec.layers}});
  }
}

Epochs::Finished Epochs::next() {
  if (validators_.empty()) return next_alone();
  if (handed_out_ == ready_.epochs.size()) {
    const double seconds = seconds_of([&] {
      if (settled()) {
        settling_ = false;
        advance_round();
      }
      advance_round();
    });
    for (Epoch& done : ready_.epochs)
      done.seconds = seconds / static_cast<double>(ready_.epochs.size());
    handed_out_ = 0;
  }
  const size_t done = handed_out_++;
  return {ready_.epochs[done], ready_.weights[done]};
}

Epochs::Finished Epochs::next_alone() {
  const std::optional<Examples>& validation = prepared_.validation;
  Epoch epoch = {trained_++};
  std::array<LossTotals, 2> totals;
  epoch.seconds = seconds_of([&] {
    backend_.repeat([&](int) {
      learner_.train(epoch.index, totals_.row(0));
      if (!validation) return;
      validation->score(learner_.pass(), learner_.laid_out(learner_.weights()), totals_.row(1));
    });
    backend_.download(totals_.row(0), totals.data(), (validation ? 2 : 1) * sizeof(LossTotals));
  });
  epoch.train_loss = mean_loss(totals[0]);
  if (validation) epoch.validation = validation->targets.evaluation(totals[1]);
  return {epoch, learner_.weights()};
}

void Epochs::advance_round() {
  std::swap(ahead_, ready_);
  std::atomic<size_t> claimed = 0;
  parallel_for(static_cast<int>(validators_.size()), [&](int task) {
    if (task == 0) train_ahead();
    for (size_t i = claimed++; i < ready_.epochs.size(); i = claimed++)
      validate(validators_[task], i);
  });

  // Each download waits for its back end, so the next round finds both idle.
  std::array<LossTotals, kRound> totals;
  prepared_.second_backend->download(totals_.row(1), totals.data(),
                                     ready_.epochs.size() * sizeof(LossTotals));
  for (size_t i = 0; i < ready_.epochs.size(); ++i) {
    ready_.epochs[i].validation = prepared_.validation->targets.evaluation(totals[i]);
  }
  backend_.download(totals_.row(0), totals.data(), ahead_.epochs.size() * sizeof(LossTotals));
  for (size_t i = 0; i < ahead_.epochs.size(); ++i) {
    ahead_.epochs[i].train_loss = mean_loss(totals[i]);
  }
}

void Epochs::train_ahead() {
  const int count = settling_ ? 0 : std::min(kRound, prepared_.recipe.epochs - trained_);
  ahead_.epochs.resize(count);
  ahead_.weights.resize(count);
  for (int i = 0; i < count; ++i) {
    const MatrixView<float> copy = ahead_.weights[i].resize(backend_, 1, learner_.weights().cols);
    ahead_.epochs[i] = {trained_++};
    backend_.repeat([&](int) {
      learner_.train(ahead_.epochs[i].index, totals_.row(0) + i);
      backend_.copy(learner_.weights(), copy, Write::overwrite);
    });
  }
}

void Epochs::validate(Validator& validator, size_t ready_epoch) {
  const Backend<float>& backend = validator.pass.backend();
  backend.repeat([&](int) {
    ConstView<float> weights = ready_.weights[ready_epoch];
    if (!backend.is_host()) {  // products are repeated cheaply only on the same arrays
      backend.copy(weights, validator.weights.resize(backend, 1, weights.cols), Write::overwrite);
      weights = validator.weights;
    }
    prepared_.validation->score(validator.pass, learner_.laid_out(weights),
                                totals_.row(1) + ready_epoch);
  });
}

}  // namespace flashgat
