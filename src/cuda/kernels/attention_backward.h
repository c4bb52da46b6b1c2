// The backward pass of fused attention: first by receiver and then by sender, so that every row has
// one writer.
//
// With g_i the gradient of receiver i's sum, v_j the message, k the dropout factor times the edge
// weight, G the gradient of returned attention and ℓ the LeakyReLU's slope, a score's gradient is
//   δ_ij = α_ij (k_ij (g_i·v_j + G_ij) − D_i),   D_i = Σ_j α_ij k_ij (g_i·v_j + G_ij),
// and a row's gradient through the score is its attention vector times Q = Σ δ ℓ over its edges.
#pragma once

#include "cuda/kernels/combine.h"
#include "cuda/kernels/edge_math.h"

namespace flashgat::cuda {

/// All that a sender's edge needs of its receiver and head, in one load.
struct alignas(16) ReceiverFacts {
  Softmax softmax;
  float term;      ///< GAT's a_r·r
  float mean_dot;  ///< D
};

struct EdgeEnds {
  int32_t sender;
  int32_t receiver;
};

struct ReceiverArguments {
  const Softmax* softmax;
  const float* terms;  ///< Null for GATv2.
  const float* vector;
  ReceiverFacts* facts;
  float* grad_terms;  ///< [R, H]: GAT's Q
  Out grad_rows;      ///< Null for GAT if the receivers are senders.

  template <class L, int kCount>
  FLASHGAT_DEVICE void write(const Team<L>& team, uint32_t row, float mean_dot,
                             const Floats<kCount>& q) const {
    constexpr bool kGat = kCount == 1;
    const uint64_t slot = team.slot(row);
    if (team.leads()) facts[slot] = {softmax[slot], kGat ? terms[slot] : 0, mean_dot};
    if constexpr (kGat) {
      if (team.leads()) grad_terms[slot] = q[0];
      if (grad_rows) team.write(q[0] * team.read(vector).own, grad_rows.row(row));
    } else {
      team.write(q * team.read(vector).own, grad_rows.row(row));
    }
  }
};

/// From the output's gradient to those of the sum and the residual. With a tilt it also finishes
/// GAT's receivers without looking at an edge, since D = g·sum and Q = g·tilt.
template <class L>
struct StartReceivers {
  Combine combine;
  In grad_output;
  Out grad_sum;  ///< This and the next two may be null.
  Out grad_residual;
  In tilt;
  ReceiverArguments receivers;
  TeamShape shape;
  int64_t tasks;

  FLASHGAT_DEVICE void operator()() const {
    const Team<L> team(shape, tasks);
    const uint32_t row = team.task;
    const auto grad_added = [&](const Columns<L>& columns) {
      const int offset = combine.averaged_heads == 0 ? team.offset : 0;
      const typename L::Values g = columns.load(grad_output.row(row) + offset);
      if (combine.activation == Activation::none) return g;
      return g * combine.slopes(combine.before_activation(columns, row, team.head));
    };
    const typename L::Values own = grad_added(team.own);
    const float share = combine.share();
    if (tilt) {
      const auto dot_with = [&](const Head<L>& head) {
        return share * team.part([&]<class Some>(const Some& columns) {
          return dot(std::is_same_v<Some, OwnColumns<L>> ? own : grad_added(columns),
                     head.at(columns));
        });
      };
      const Floats<2> dots = team.total(
          Floats<2>{dot_with(team.read(combine.sum.row(row))), dot_with(team.read(tilt.row(row)))});
      receivers.write(team, row, dots[0], Floats<1>{dots[1]});
    }
    if (grad_sum) team.write(share * own, grad_sum.row(row));
    if (!grad_residual) return;
    if (combine.residual_step != 0) return team.write(share * own, grad_residual.row(row));
    if (team.head == 0) team.write(own, grad_residual.row(row));
  }
};

struct BackwardArguments {
  AttentionInputs inputs;
  In grad_sum;
  In grad_attention;  ///< G; may be null
  ReceiverArguments receivers;

  int32_t shared_rows;  ///< How many senders are receivers too.
  Out grad_senders;
  /// GAT's Q, [S, H]; or each sender's part of the gradient of GATv2's vector, [S, H·C].
  Out sender_terms;

  // [E, H] by edge id, and [E]. They may be null.
  float* grad_edge_weights;
  float* grad_edge_scores;  ///< δ ℓ for GAT, δ for GATv2
  EdgeEnds* ends;

  template <class L>
  FLASHGAT_DEVICE float with_returned(float dot, const Team<L>& team, uint32_t edge) const {
    return L::kGeneral && grad_attention ? dot + grad_attention.row(edge)[team.head] : dot;
  }
};

/// D is not known until the row ends, so Q is summed as Σ α k (g·v + G) ℓ − D Σ α ℓ.
template <class L, Score kScore>
class ByReceiver {
  using Math = EdgeMath<L, kScore>;

 public:
  using Layout = L;
  using Arguments = BackwardArguments;

  struct State {
    typename Math::Inner sloped_dots = {};
    typename Math::Inner slopes = {};
    float mean_dot = 0;

    FLASHGAT_DEVICE void merge(const State& other) {
      sloped_dots += other.sloped_dots;
      slopes += other.slopes;
      mean_dot += other.mean_dot;
    }
  };

  FLASHGAT_DEVICE ByReceiver(const Arguments& arguments, const Team<L>& team, int32_t row)
      : args_(arguments),
        team_(team),
        row_(row),
        math_(arguments.inputs, team),
        receiver_(math_.receiver(row)),
        g_(team.read(arguments.grad_sum.row(row))),
        softmax_(arguments.receivers.softmax[team.slot(row)]),
        term_(Math::kGat ? arguments.receivers.terms[team.slot(row)] : 0) {}

  FLASHGAT_DEVICE void add(State& state, const Batch<L>& edges) const {
    const auto senders = edges.map([&](int i) { return math_.sender(edges.other(i)); });
    const auto totals = team_.total(edges.map([&](int i) {
      return Floats<2>{math_.score_part(senders[i], receiver_, edges.value(i)),
                       math_.message_dot_part(g_, senders[i], edges.other(i))};
    }));
    if (edges.size == 0) return;
    const auto dropout = math_.dropout_factors(edges);
    edges.for_each([&](int i) {
      const uint32_t edge = edges.value(i);
      const auto scored = math_.scored(totals[i][0], term_, senders[i], receiver_, edge);
      const float alpha = edges.if_there(i, softmax_.of(scored.score));
      const float weighted = alpha * dropout[i] * math_.edge_weight(edge) *
                             args_.with_returned(totals[i][1], team_, edge);
      const auto slopes = math_.slopes(scored.inner);
      state.merge({weighted * slopes, alpha * slopes, weighted});
    });
  }

  FLASHGAT_DEVICE void finish(const State& state) const {
    args_.receivers.write(team_, row_, state.mean_dot,
                          state.sloped_dots + -state.mean_dot * state.slopes);
  }

 private:
  const Arguments& args_;
  const Team<L>& team_;
  int32_t row_;
  Math math_;
  Head<L> receiver_;
  Head<L> g_;
  Softmax softmax_;
  float term_;
};

template <class L, Score kScore>
class BySender {
  using Math = EdgeMath<L, kScore>;
  using Values = typename L::Values;
  static constexpr bool kGat = Math::kGat;

 public:
  using Layout = L;
  using Arguments = BackwardArguments;

  struct State {
    Values grad_message = {};
    typename Math::Inner q = {};
    typename Math::Inner grad_vector = {};

    FLASHGAT_DEVICE void merge(const State& other) {
      grad_message += other.grad_message;
      q += other.q;
      if constexpr (!kGat) grad_vector += other.grad_vector;
    }
  };

  FLASHGAT_DEVICE BySender(const Arguments& arguments, const Team<L>& team, int32_t row)
      : args_(arguments),
        team_(team),
        row_(row),
        math_(arguments.inputs, team),
        sender_(team.read(arguments.inputs.senders.row(row))),
        term_(kGat ? team.total(math_.score_part(sender_, sender_, 0)) : 0) {}

  FLASHGAT_DEVICE void add(State& state, const Batch<L>& edges) const {
    const auto g = edges.map([&](int i) { return team_.gather(args_.grad_sum, edges.other(i)); });
    const auto facts =
        edges.map([&](int i) { return args_.receivers.facts[team_.slot(edges.other(i))]; });
    const auto receivers =
        edges.map([&](int i) { return kGat ? sender_ : math_.receiver(edges.other(i)); });
    const auto totals = team_.total(edges.map([&](int i) {
      Floats<kGat ? 1 : 2> parts = {math_.message_dot_part(g[i], sender_, row_)};
      if constexpr (!kGat) parts[1] = math_.score_part(sender_, receivers[i], edges.value(i));
      return parts;
    }));
    if (edges.size == 0) return;
    const auto dropout = math_.dropout_factors(edges);
    edges.for_each([&](int i) {
      const uint32_t edge = edges.value(i);
      const auto scored = math_.scored(kGat ? term_ : totals[i][kGat ? 0 : 1], facts[i].term,
                                       sender_, receivers[i], edge);
      const float alpha = edges.if_there(i, facts[i].softmax.of(scored.score));
      const float kept = alpha * dropout[i];
      const float weight = kept * math_.edge_weight(edge);
      const float dot = args_.with_returned(totals[i][0], team_, edge);
      const float delta = weight * dot - alpha * facts[i].mean_dot;
      const auto q = delta * math_.slopes(scored.inner);
      state.merge({weight * g[i].own, q, q * scored.inner});

      if (!L::kGeneral || !team_.leads() || !edges.has(i)) return;
      const uint64_t slot = team_.slot(edge);
      if (args_.grad_edge_weights != nullptr) args_.grad_edge_weights[slot] = kept * dot;
      if (args_.grad_edge_scores != nullptr) args_.grad_edge_scores[slot] = kGat ? q[0] : delta;
      if (args_.ends != nullptr && team_.head == 0) args_.ends[edge] = {row_, edges.other(i)};
    });
  }

  FLASHGAT_DEVICE void finish(const State& state) const {
    const ReceiverArguments& receivers = args_.receivers;
    const bool receives = row_ < args_.shared_rows;
    Values grad = math_.dropped(state.grad_message, team_.own, row_);
    if constexpr (kGat) {
      grad += state.q[0] * math_.vector();
      if (receives)
        grad += receivers.grad_terms[team_.slot(row_)] * team_.read(receivers.vector).own;
      if (team_.leads()) args_.sender_terms.row(row_)[team_.head] = state.q[0];
    } else {
      grad += state.q * math_.vector();
      if (receives) grad += team_.read(receivers.grad_rows.row(row_)).own;
      team_.write(state.grad_vector, args_.sender_terms.row(row_));
    }
    team_.write(grad, args_.grad_senders.row(row_));
  }

 private:
  const Arguments& args_;
  const Team<L>& team_;
  int32_t row_;
  Math math_;
  Head<L> sender_;
  float term_;
};

}  // namespace flashgat::cuda
