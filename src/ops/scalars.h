// The plain numbers that go into kernels and come out of them.
#pragma once

#include <cstdint>

namespace flashgat {

enum class Write { overwrite, accumulate };

constexpr double kNormEpsilon = 1e-5;

/// Sums over the labels that are present.
struct LossTotals {
  double loss = 0;
  int64_t labels = 0;
  int64_t hits = 0;  ///< Rows classified rightly, or true positives.
  int64_t false_positives = 0;
  int64_t false_negatives = 0;
  double absolute_error = 0;
  double ordered_pairs = 0;  ///< Of a positive and a negative row: 2 if in order, 1 if tied.

  constexpr LossTotals& operator+=(const LossTotals& other) {
    loss += other.loss;
    labels += other.labels;
    hits += other.hits;
    false_positives += other.false_positives;
    false_negatives += other.false_negatives;
    absolute_error += other.absolute_error;
    ordered_pairs += other.ordered_pairs;
    return *this;
  }
};

/// The constants of one Adam step, with the bias corrections folded into the last two.
struct AdamStep {
  double beta1 = 0;
  double beta2 = 0;
  double l2 = 0;
  double step_size = 0;
  double epsilon = 0;
};

}  // namespace flashgat
