// Losses, each with its gradient and the counts for its metric. A fixed number of warps walk the
// rows, and one more adds up their totals.
#pragma once

#include <cfloat>

#include "cuda/kernels/numbers.h"
#include "ops/ranking.h"

namespace flashgat::cuda {

struct LossArguments {
  ConstView<float> logits;
  MatrixView<float> gradient;  ///< May be empty.
  float scale;
  LossTotals* of_warps;
  int64_t warps;

  FLASHGAT_DEVICE void report(const LossTotals& of_lane) const {
    const LossTotals totals = sum_lanes(of_lane, kWarpLog2);
    if (thread_number() % kWarp == 0) of_warps[thread_number() / kWarp] = totals;
  }
};

struct SoftmaxLosses {
  LossArguments args;
  const int32_t* classes;
  const float* class_weights;  ///< May be null.
  int lanes_log2;              ///< To a row.

  FLASHGAT_DEVICE void operator()() const {
    const int64_t warp = thread_number() / kWarp;
    if (warp >= args.warps) return;
    const int rows_of_warp = kWarp >> lanes_log2;
    LossTotals totals;
    for (int64_t first = warp * rows_of_warp; first < args.logits.rows;
         first += args.warps * rows_of_warp) {
      add_row(first + (thread_number() % kWarp >> lanes_log2), totals);
    }
    args.report(totals);
  }

 private:
  struct Best {
    float logit;
    int32_t index;
  };

  FLASHGAT_DEVICE void add_row(int64_t row, LossTotals& totals) const {
    const int lanes = 1 << lanes_log2;
    const auto lane = static_cast<int>(thread_number() % lanes);
    const bool exists = row < args.logits.rows;
    const int32_t label = exists ? classes[row] : -1;
    const float* logits = args.logits.row(exists ? row : 0);
    const int64_t count = label >= 0 ? args.logits.cols : 0;

    const auto better = [](Best a, Best b) {
      return b.logit > a.logit || (b.logit == a.logit && b.index < a.index) ? b : a;
    };
    Best best = {-FLT_MAX, INT32_MAX};
    for (int c = lane; c < count; c += lanes) best = better(best, {logits[c], c});
    best = across_lanes(best, lanes_log2, better);
    float total = 0;
    for (int c = lane; c < count; c += lanes) total += exponential(logits[c] - best.logit);
    total = sum_lanes(total, lanes_log2);

    const float weight = class_weights != nullptr && label >= 0 ? class_weights[label] : 1;
    for (int c = lane; exists && c < args.gradient.cols; c += lanes) {
      const float chance = label >= 0 ? exponential(logits[c] - best.logit) / total : 0;
      args.gradient.row(row)[c] = (chance - (c == label ? 1.0F : 0.0F)) * (args.scale * weight);
    }
    if (label < 0 || lane != 0) return;
    totals += {logarithm(total) + (best.logit - logits[label]), 1, best.index == label};
  }
};

/// For a target beside each logit: the sigmoid loss, or the squared error.
struct ElementLosses {
  LossArguments args;
  const float* targets;
  bool squared;

  FLASHGAT_DEVICE void operator()() const {
    if (thread_number() / kWarp >= args.warps) return;
    LossTotals totals;
    for (int64_t i = thread_number(); i < args.logits.size(); i += args.warps * kWarp) {
      const float slope = std::isnan(targets[i]) ? 0 : add(args.logits.data[i], targets[i], totals);
      if (args.gradient) args.gradient.data[i] = slope * args.scale;
    }
    args.report(totals);
  }

 private:
  // Returns the loss's derivative.
  FLASHGAT_DEVICE float add(float logit, float target, LossTotals& totals) const {
    if (squared) {
      const float error = logit - target;
      totals += {.loss = error * error, .labels = 1, .absolute_error = absolute(error)};
      return 2 * error;
    }
    const SigmoidLoss<float> terms = sigmoid_loss(logit, target);
    const bool said = logit > 0;
    const bool truth = target > 0.5F;
    totals += {terms.loss, 1, said && truth, said && !truth, !said && truth};
    return terms.gradient;
  }
};

/// A row's score as an integer of the same order. Only a NaN's is the largest.
FLASHGAT_DEVICE uint32_t score_key(ConstView<float> logits, int64_t row) {
  const float score = ranking_score(logits, row) + 0.0F;  // −0 becomes 0
  uint32_t bits = 0;
  memcpy(&bits, &score, sizeof(bits));
  return std::isnan(score) ? UINT32_MAX : bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

struct KeyNegatives {
  ConstView<float> logits;
  const int32_t* classes;
  uint32_t* keys;
  uint64_t* unused_values;

  FLASHGAT_DEVICE void at(int64_t row) const {
    keys[row] = classes[row] == 0 ? score_key(logits, row) : UINT32_MAX;
    unused_values[row] = 0;
  }
};

struct OrderedPairs {
  LossArguments args;
  const int32_t* classes;
  const uint32_t* sorted_negatives;
  double weight;

  FLASHGAT_DEVICE void operator()() const {
    if (thread_number() / kWarp >= args.warps) return;
    LossTotals totals;
    const auto rows = static_cast<int32_t>(args.logits.rows);
    for (int64_t row = thread_number(); row < rows; row += args.warps * kWarp) {
      const uint32_t key = score_key(args.logits, row);
      if (classes[row] != 1 || key == UINT32_MAX) continue;
      totals.ordered_pairs += count_below(sorted_negatives, rows, key);
      totals.ordered_pairs += count_below(sorted_negatives, rows, key + 1);
    }
    totals.ordered_pairs *= weight;
    args.report(totals);
  }
};

/// For one warp.
struct TotalLosses {
  const LossTotals* of_warps;
  int64_t warps;
  LossTotals* out;
  Write write;

  FLASHGAT_DEVICE void operator()() const {
    if (thread_number() >= kWarp) return;
    LossTotals totals;
    for (int64_t i = thread_number(); i < warps; i += kWarp) totals += of_warps[i];
    totals = sum_lanes(totals, kWarpLog2);
    if (thread_number() == 0) *out = write == Write::accumulate ? totals += *out : totals;
  }
};

}  // namespace flashgat::cuda
