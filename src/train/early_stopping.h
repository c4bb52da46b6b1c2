#pragma once

#include <cmath>

#include "flashgat/train.h"

namespace flashgat {

/// The rules of Stop, other than `never`.
class EarlyStopping {
 public:
  EarlyStopping(Stop rule, int patience, Task task = Task::classes)
      : rule_(rule), patience_(patience), task_(task) {}

  /// Takes an epoch's validation figures, and returns whether its weights are the ones to keep.
  bool keeps(const Evaluation& now) {
    const bool by_score = !is_better(task_, best_.score, now.score);
    const bool by_loss = now.loss <= best_.loss;
    best_ = {by_loss ? now.loss : best_.loss, by_score ? now.score : best_.score};
    const bool keep = (by_score || rule_ == Stop::loss) && (by_loss || rule_ == Stop::accuracy);
    waited_ = keep || (rule_ == Stop::both && (by_score || by_loss)) ? 0 : waited_ + 1;
    return keep;
  }

  bool out_of_patience() const { return waited_ >= patience_; }

 private:
  Stop rule_;
  int patience_;
  int waited_ = 0;
  Task task_;
  Evaluation best_ = {INFINITY, task_ == Task::regression ? INFINITY : 0};
};

}  // namespace flashgat
