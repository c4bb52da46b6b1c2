#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "flashgat/matrix.h"

namespace flashgat {

/// What a row of one or two logits is ranked by.
template <class T>
constexpr T ranking_score(ConstView<T> logits, int64_t row) {
  return logits.cols == 1 ? logits.row(row)[0] : logits.row(row)[1] - logits.row(row)[0];
}

/// Over all pairs of a positive and a negative score: 2 if the positive is higher, 1 if they tie.
template <class T>
int64_t count_ordered_pairs(std::vector<T> positives, std::vector<T> negatives) {
  for (std::vector<T>* scores : {&positives, &negatives}) {
    std::erase_if(*scores, [](T score) { return std::isnan(score); });
    std::ranges::sort(*scores);
  }
  int64_t pairs = 0;
  int64_t below = 0;
  int64_t not_above = 0;
  for (const T score : positives) {
    while (below < std::ssize(negatives) && negatives[below] < score) ++below;
    while (not_above < std::ssize(negatives) && negatives[not_above] <= score) ++not_above;
    pairs += below + not_above;
  }
  return pairs;
}

}  // namespace flashgat
