// What all attention kernels work out for an edge. Nothing is stored for it: each pass forms the
// score again from the rows that it has gathered anyway.
#pragma once

#include <type_traits>

#include "cuda/kernels/sweep.h"

namespace flashgat::cuda {

struct AttentionInputs {
  In senders;
  In receivers;
  const float* sender_vector;
  const float* receiver_vector;
  const float* score_bias;
  float slope;
  Mask attention_mask;

  // For general layouts.
  Mask message_mask;
  In edge_weights;
  const float* edge_scores;  ///< [E, H], GAT's term for the edge features
  In edge_features;          ///< From here on, for GATv2.
  In edge_projection;
  int edge_inputs;
};

/// Of one receiver and head. Kept apart, the two lose no precision to large scores.
struct alignas(8) Softmax {
  float largest;
  float inverse_total;

  FLASHGAT_DEVICE float of(float score) const {
    return exponential(score - largest) * inverse_total;
  }
};

template <class L, Score kScore>
class EdgeMath {
 public:
  static constexpr bool kGat = kScore == Score::gat;
  using Values = typename L::Values;
  /// What passes through the LeakyReLU: one number for GAT, and one a column for GATv2.
  using Inner = Floats<kGat ? 1 : L::kFloats>;

  FLASHGAT_DEVICE EdgeMath(const AttentionInputs& inputs, const Team<L>& team)
      : in_(inputs), team_(team), vector_(team.read(inputs.sender_vector)) {}

  FLASHGAT_DEVICE const Values& vector() const { return vector_.own; }
  FLASHGAT_DEVICE Head<L> sender(int32_t row) const { return team_.gather(in_.senders, row); }
  FLASHGAT_DEVICE Head<L> receiver(int32_t row) const { return team_.gather(in_.receivers, row); }

  /// GAT's a_r·r with both score biases. The whole warp must call it.
  FLASHGAT_DEVICE float receiver_term(const Head<L>& receiver) const {
    if constexpr (!kGat) return 0;
    const float term = team_.total(team_.dot_part(receiver, team_.read(in_.receiver_vector)));
    const float* bias = in_.score_bias;
    return bias == nullptr ? term : term + (bias[team_.slot(0)] + bias[team_.slot(1)]);
  }

  /// The lane's part of GAT's a_s·s, or of GATv2's score.
  FLASHGAT_DEVICE float score_part(const Head<L>& sender, const Head<L>& receiver,
                                   uint32_t edge) const {
    if constexpr (kGat) {
      return team_.dot_part(sender, vector_);
    } else {
      return team_.part([&](const auto& columns) {
        return dot(vector_.at(columns), leaky(gatv2_inner(columns, sender, receiver, edge)));
      });
    }
  }

  struct Scored {
    float score;
    Inner inner;
  };
  /// `total` is the team's total of score_part.
  FLASHGAT_DEVICE Scored scored(float total, float receiver_term, const Head<L>& sender,
                                const Head<L>& receiver, uint32_t edge) const {
    if constexpr (kGat) {
      float sum = total + receiver_term;
      if (L::kGeneral && in_.edge_scores != nullptr) sum += in_.edge_scores[team_.slot(edge)];
      return {leaky_relu(sum, in_.slope), {sum}};
    } else {
      return {total, gatv2_inner(team_.own, sender, receiver, edge)};
    }
  }

  FLASHGAT_DEVICE Inner leaky(const Inner& x) const {
    return registers < kGat ? 1 : L::kFloats > ([&](int i) { return leaky_relu(x[i], in_.slope); });
  }
  FLASHGAT_DEVICE Inner slopes(const Inner& x) const {
    return registers < kGat
               ? 1
               : L::kFloats > ([&](int i) { return leaky_relu_gradient(x[i], in_.slope); });
  }

  FLASHGAT_DEVICE Floats<L::kBatch> dropout_factors(const Batch<L>& edges) const {
    const Mask& mask = in_.attention_mask;
    if (!mask.active) return edges.map([](int) { return 1.0F; });
    return edges.map([&](int i) {
      return mask.factor(mask_row(mask_id(edges.value(i)), mask.id_key), team_.head);
    });
  }
  FLASHGAT_DEVICE float edge_weight(uint32_t edge) const {
    return L::kGeneral && in_.edge_weights ? *in_.edge_weights.row(edge) : 1;
  }

  /// Message dropout on some columns of a sender's row.
  FLASHGAT_DEVICE Values dropped(const Values& values, const Columns<L>& columns,
                                 int32_t sender) const {
    const Mask& mask = in_.message_mask;
    if (!L::kGeneral || !mask.active) return values;
    const uint32_t row = mask.row_bits(sender);
    return registers<L::kFloats>(
        [&](int i) { return values[i] * mask.factor(row, team_.offset + columns.column(i)); });
  }

  /// The lane's part of g·v, v being the sender's message.
  FLASHGAT_DEVICE float message_dot_part(const Head<L>& g, const Head<L>& sender,
                                         int32_t sender_row) const {
    return team_.part([&](const auto& columns) {
      return dot(g.at(columns), dropped(sender.at(columns), columns, sender_row));
    });
  }

 private:
  template <class SomeColumns>
  FLASHGAT_DEVICE Values gatv2_inner(const SomeColumns& columns, const Head<L>& sender,
                                     const Head<L>& receiver, uint32_t edge) const {
    Values x = sender.at(columns) + receiver.at(columns);
    for (int f = 0; L::kGeneral && f < in_.edge_inputs; ++f) {
      const float feature = in_.edge_features.row(edge)[f];
      const Values direction = columns.load(in_.edge_projection.row(f) + team_.offset);
      x = registers<L::kFloats>([&](int i) { return fmaf(feature, direction[i], x[i]); });
    }
    return x;
  }

  const AttentionInputs& in_;
  const Team<L>& team_;
  Head<L> vector_;
};

}  // namespace flashgat::cuda
