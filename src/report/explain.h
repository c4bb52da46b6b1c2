#pragma once

#include "flashgat/explain.h"

namespace flashgat {

/// What an explanation may cost. It is counted from sizes, so results repeat.
struct Effort {
  int64_t cycles = 0;
  int64_t least_tries = 0;  ///< Edges that are tried whatever they cost.
  int64_t spent = 0;        ///< Set by the call.
};

Explanation explain_within(const Predictor& predictor, int32_t example, Effort& effort);

}  // namespace flashgat
