#include "train/epochs.h"

#include <atomic>
#include <chrono>

#include "core/parallel.h"
#include "device/device.h"

namespace flashgat {
namespace {

constexpr int kRound = 8;

template <class Work>
double seconds_of(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

// A rough cost of one forward pass.
int64_t cycles(const NetworkInput& input, const ModelSpec& spec) {
  const NodeRows<float> features = input.features->rows();
  int64_t total = 0;
  for (size_t i = 0; i < spec.layers.size(); ++i) {
    const Block& block = *input.field.blocks[i];
    const int64_t products = i == 0 && features.sparse != nullptr
                                 ? features.sparse->by_row().entries()
                                 : block.sender_count() * spec.layers[i].inputs / 4;
    total += (products + 4 * block.edge_count()) * spec.layers[i].projected_width() / 8;
  }
  return total;
}

// Decided from sizes and never from a clock, so that a run repeats bit for bit.
bool worth_overlapping(const TrainingData& prepared, const Weights<float>& weights) {
  constexpr size_t kMostWeights = 1 << 19;  // two rounds of copies are kept
  constexpr int64_t kMostCycles = 50'000'000;
  constexpr int64_t kCyclesLostBySharing = 2'000'000;
  if (threads() == 1 || !prepared.train || !prepared.validation) return false;
  const int64_t training = 3 * cycles(prepared.train->input(), prepared.spec);
  const int64_t epoch = training + cycles(prepared.validation->input(), prepared.spec);
  return weights.values().size() <= kMostWeights && epoch <= kMostCycles &&
         training <= epoch / threads() + kCyclesLostBySharing;
}

}  // namespace

Epochs::Epochs(const TrainingData& prepared, Learner& learner)
    : prepared_(prepared), learner_(learner) {
  if (!worth_overlapping(prepared, learner.model().weights())) return;
  passes_.assign(std::min(threads(), kRound + 1), {cpu_backend<float>(), prepared.spec.layers});
}

Epochs::Finished Epochs::next() {
  if (passes_.empty()) {
    const Weights<float>& weights = learner_.model().weights();
    Epoch epoch;
    epoch.seconds = seconds_of([&] {
      epoch = train();
      epoch.validation = score(prepared_.validation, weights, learner_.pass());
    });
    return {epoch, weights};
  }
  if (handed_out_ == ready_.size()) {
    const double seconds = seconds_of([&] {
      if (trained_ == 0) advance_round();
      advance_round();
    });
    for (Snapshot& done : ready_) done.epoch.seconds = seconds / static_cast<double>(ready_.size());
    handed_out_ = 0;
  }
  const Snapshot& done = ready_[handed_out_++];
  return {done.epoch, done.weights};
}

Epoch Epochs::train() {
  const int index = trained_++;
  return {index, learner_.train(index)};
}

void Epochs::advance_round() {
  std::swap(ahead_, ready_);
  ahead_.resize(std::min(kRound, prepared_.recipe.epochs - trained_));
  std::atomic<size_t> claimed = 0;
  parallel_for(static_cast<int>(passes_.size()), [&](int task) {
    if (task == 0) {
      for (Snapshot& snapshot : ahead_) {
        snapshot.epoch = train();
        snapshot.weights = learner_.model().weights();
      }
    }
    for (size_t i = claimed++; i < ready_.size(); i = claimed++) {
      ready_[i].epoch.validation = score(prepared_.validation, ready_[i].weights, passes_[task]);
    }
  });
}

}  // namespace flashgat
