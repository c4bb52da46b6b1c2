// Losses, each with its gradient and the counts for its metric, in one pass.
#if defined(FLASHGAT_CPU_LOSS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_LOSS_INL_H
#undef FLASHGAT_CPU_LOSS_INL_H
#else
#define FLASHGAT_CPU_LOSS_INL_H
#endif

#include <cmath>
#include <limits>
#include <vector>

#include "cpu/simd-inl.h"
#include "cpu/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

// Adds up body(range) over ranges of 0..count, in a fixed order.
template <class Body>
LossTotals total_in_parallel(int64_t count, int64_t cycles_each, const Body& body) {
  std::array<LossTotals, 64> parts;
  const int tasks = std::min<int>(task_count(count * cycles_each), parts.size());
  run_tasks(tasks, [&](int task) { parts[task] = body(share(count, task, tasks)); });
  for (int task = 1; task < tasks; ++task) parts[0] += parts[task];
  return parts[0];
}

template <class T>
HWY_INLINE void add_softmax_row(const T* logits, int64_t classes, int32_t label, T* gradient,
                                T scale, LossTotals& totals) {
  const Vec<T> lowest = splat(std::numeric_limits<T>::lowest());
  Vec<T> largest = lowest;
  for_each_vector<T>(classes, [&](int64_t c, auto lanes) {
    largest = hn::Max(largest, lanes.keep(lanes.load(logits + c), lowest));
  });
  largest = hn::MaxOfLanes(Tag<T>(), largest);

  Vec<T> sum = splat<T>(0);
  Vec<T> first_largest = splat(static_cast<T>(classes));
  for_each_vector<T>(classes, [&](int64_t c, auto lanes) {
    const Vec<T> logit = lanes.keep(lanes.load(logits + c), lowest);
    sum += lanes.keep(exponential(logit - largest), splat<T>(0));
    const Vec<T> index = hn::Iota(Tag<T>(), 0) + splat(static_cast<T>(c));
    first_largest = hn::Min(first_largest, select(logit == largest, index, first_largest));
  });
  const T total = sum_lanes<T>(sum);
  totals.loss += std::log(total) + (hn::GetLane(largest) - logits[label]);
  totals.hits += hn::GetLane(hn::MinOfLanes(Tag<T>(), first_largest)) == label;
  ++totals.labels;
  if (gradient == nullptr) return;

  for_each_vector<T>(classes, [&](int64_t c, auto lanes) {
    const Vec<T> chance = exponential(lanes.load(logits + c) - largest) * splat(scale / total);
    const auto is_label = hn::Iota(Tag<T>(), 0) == splat(static_cast<T>(label - c));
    lanes.store(chance - hn::IfThenElseZero(is_label, splat(scale)), gradient + c);
  });
}

template <class T>
LossTotals softmax_totals(ConstView<T> logits, std::span<const int32_t> classes,
                          const LossGradient<T>& gradient) {
  return total_in_parallel(logits.rows, 40 + logits.cols, [&](Range rows) {
    LossTotals totals;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      T* grad = gradient.logits ? gradient.logits.row(row) : nullptr;
      if (classes[row] >= 0) {
        const T weight =
            gradient.class_weights != nullptr ? gradient.class_weights[classes[row]] : 1;
        add_softmax_row(logits.row(row), logits.cols, classes[row], grad, gradient.scale * weight,
                        totals);
      } else if (grad != nullptr) {
        std::fill_n(grad, logits.cols, T(0));
      }
    }
    return totals;
  });
}

template <class T>
LossTotals sigmoid_totals(ConstView<T> logits, ConstView<T> targets,
                          const LossGradient<T>& gradient) {
  return total_in_parallel(logits.size(), 3, [&](Range range) {
    const auto count = [](auto mask) {
      return static_cast<int64_t>(hn::CountTrue(Tag<T>(), mask));
    };
    LossTotals totals;
    for_each_vector<T>(range.size(), [&](int64_t i, auto lanes) {
      const int64_t at = range.begin + i;
      const Vec<T> logit = lanes.load(logits.data + at);
      const Vec<T> target = lanes.keep(lanes.load(targets.data + at), hn::NaN(Tag<T>()));
      const auto present = hn::Not(hn::IsNaN(target));
      const SigmoidLoss<Vec<T>> terms = sigmoid_loss(logit, target);
      if (gradient.logits) {
        lanes.store(hn::IfThenElseZero(present, terms.gradient * splat(gradient.scale)),
                    gradient.logits.data + at);
      }
      const auto said = hn::And(present, logit > splat<T>(0));
      const auto truth = target > splat<T>(0.5);
      totals.loss += sum_lanes<T>(hn::IfThenElseZero(present, terms.loss));
      totals.labels += count(present);
      totals.hits += count(hn::And(said, truth));
      totals.false_positives += count(hn::AndNot(truth, said));
      totals.false_negatives += count(hn::AndNot(said, truth));
    });
    return totals;
  });
}

template <class T>
LossTotals squared_totals(ConstView<T> values, ConstView<T> targets,
                          const LossGradient<T>& gradient) {
  return total_in_parallel(values.size(), 4, [&](Range range) {
    LossTotals totals;
    for (int64_t at = range.begin; at < range.end; ++at) {
      const bool present = !std::isnan(targets.data[at]);
      const T error = present ? values.data[at] - targets.data[at] : 0;
      if (gradient.logits) gradient.logits.data[at] = 2 * error * gradient.scale;
      totals += {.loss = error * error, .labels = present, .absolute_error = std::abs(error)};
    }
    return totals;
  });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
