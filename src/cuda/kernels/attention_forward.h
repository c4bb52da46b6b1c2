// Fused attention: score, softmax, dropout, weighted sum and activation in one sweep by receiver.
// The softmax is taken online: sums are rescaled whenever a larger score turns up.
#pragma once

#include <cfloat>

#include "cuda/kernels/combine.h"
#include "cuda/kernels/edge_math.h"

namespace flashgat::cuda {

/// Each output may be null.
struct ForwardArguments {
  AttentionInputs inputs;
  Combine combine;
  Out output;
  Out scores;  ///< [E, H], to be turned into the returned attention
  Out sum;
  Out tilt;  ///< GAT: the derivative of `sum` by the receiver's term
  Softmax* softmax;
  float* receiver_terms;
};

template <class L, Score kScore>
class Forward {
  using Math = EdgeMath<L, kScore>;
  using Values = typename L::Values;

 public:
  using Layout = L;
  using Arguments = ForwardArguments;

  // Sums over edges, weighted by exp(score − largest). GAT also sums them times the slope.
  struct State {
    Values sum = {};
    Floats<Math::kGat ? L::kFloats : 1> sloped_sum = {};
    float total = 0;
    float sloped_total = 0;
    float largest = -FLT_MAX;

    FLASHGAT_DEVICE void raise(float score) {
      const float factor = exponential(largest - score);
      *this = {factor * sum, factor * sloped_sum, factor * total, factor * sloped_total, score};
    }
    FLASHGAT_DEVICE void merge(State other) {
      raise(fmaxf(largest, other.largest));
      other.raise(largest);
      sum += other.sum;
      sloped_sum += other.sloped_sum;
      total += other.total;
      sloped_total += other.sloped_total;
    }
  };

  FLASHGAT_DEVICE Forward(const Arguments& arguments, const Team<L>& team, int32_t row)
      : args_(arguments),
        team_(team),
        row_(row),
        math_(arguments.inputs, team),
        receiver_(math_.receiver(row)),
        receiver_term_(math_.receiver_term(receiver_)) {}

  FLASHGAT_DEVICE void add(State& state, const Batch<L>& edges) const {
    const auto senders = edges.map([&](int i) { return math_.sender(edges.other(i)); });
    const auto totals = team_.total(
        edges.map([&](int i) { return math_.score_part(senders[i], receiver_, edges.value(i)); }));
    if (edges.size == 0) return;
    const auto dropout = math_.dropout_factors(edges);
    const auto scored = edges.map([&](int i) {
      return math_.scored(totals[i], receiver_term_, senders[i], receiver_, edges.value(i));
    });
    float largest = state.largest;
    edges.for_each([&](int i) { largest = fmaxf(largest, scored[i].score); });
    state.raise(largest);

    edges.for_each([&](int i) {
      const uint32_t edge = edges.value(i);
      const float weight = edges.if_there(i, exponential(scored[i].score - largest));
      const float kept = weight * dropout[i] * math_.edge_weight(edge);
      const Values message = math_.dropped(senders[i].own, team_.own, edges.other(i));
      state.total += weight;
      state.sum += kept * message;
      if constexpr (Math::kGat) {
        const float slope = math_.slopes(scored[i].inner)[0];
        state.sloped_total += weight * slope;
        state.sloped_sum += kept * slope * message;
      }
      if (L::kGeneral && args_.scores && team_.leads()) {
        args_.scores.row(edge)[team_.head] = scored[i].score;
      }
    });
  }

  FLASHGAT_DEVICE void finish(const State& state) const {
    const float inverse = state.total > 0 ? 1 / state.total : 0;
    const Values sum = inverse * state.sum;
    if (args_.output) {
      const Combine& combine = args_.combine;
      team_.write(combine.activated(combine.added(sum, team_.own, row_, team_.head)),
                  args_.output.row(row_));
    }
    if (args_.sum) team_.write(sum, args_.sum.row(row_));
    if (args_.softmax != nullptr && team_.leads()) {
      args_.softmax[team_.slot(row_)] = {state.largest, inverse};
    }
    if constexpr (Math::kGat) {
      if (!args_.tilt) return;
      team_.write(inverse * (state.sloped_sum + -state.sloped_total * sum), args_.tilt.row(row_));
      if (team_.leads()) args_.receiver_terms[team_.slot(row_)] = receiver_term_;
    }
  }

 private:
  const Arguments& args_;
  const Team<L>& team_;
  int32_t row_;
  Math math_;
  Head<L> receiver_;
  float receiver_term_;
};

/// Turns scores into returned attention, with a thread for each entry and head.
struct WeighScores {
  CsrView by_receiver;
  const Softmax* softmax;
  Mask mask;
  In edge_weights;
  Out scores;
  int heads;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const int64_t entry = i / heads;
    const auto head = static_cast<int>(i % heads);
    if (entry >= by_receiver.offsets[by_receiver.rows]) return;
    const uint32_t edge = by_receiver.entries[entry].value;
    float& value = scores.row(edge)[head];
    value = softmax[int64_t{by_receiver.row_of(entry)} * heads + head].of(value);
    if (mask.active) value *= mask.factor(mask_row(mask_id(edge), mask.id_key), head);
    if (edge_weights) value *= *edge_weights.row(edge);
  }
};

}  // namespace flashgat::cuda
