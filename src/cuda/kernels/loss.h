// Losses, each with its gradient and the counts for its metric. A fixed number of warps walk the
// rows, and one more adds up their totals.
#pragma once

#include <cfloat>

#include "cuda/kernels/numbers.h"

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
  int lanes_log2;  ///< To a row.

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

    for (int c = lane; exists && c < args.gradient.cols; c += lanes) {
      const float chance = label >= 0 ? exponential(logits[c] - best.logit) / total : 0;
      args.gradient.row(row)[c] = (chance - (c == label ? 1.0F : 0.0F)) * args.scale;
    }
    if (label < 0 || lane != 0) return;
    totals += {logarithm(total) + (best.logit - logits[label]), 1, best.index == label};
  }
};

struct SigmoidLosses {
  LossArguments args;
  const float* targets;

  FLASHGAT_DEVICE void operator()() const {
    if (thread_number() / kWarp >= args.warps) return;
    LossTotals totals;
    for (int64_t i = thread_number(); i < args.logits.size(); i += args.warps * kWarp) {
      const float logit = args.logits.data[i];
      const bool present = !std::isnan(targets[i]);
      const SigmoidLoss<float> terms = sigmoid_loss(logit, targets[i]);
      if (args.gradient) args.gradient.data[i] = present ? terms.gradient * args.scale : 0;
      const bool said = logit > 0;
      const bool truth = targets[i] > 0.5F;
      if (present) totals += {terms.loss, 1, said && truth, said && !truth, !said && truth};
    }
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
