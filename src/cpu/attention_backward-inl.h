// The backward pass of fused attention. It recomputes attention from each receiver's log-sum-exp,
// and sweeps by receiver and then by sender so that every row has one writer.
//
// With g_i the gradient of receiver i's sum, v_j the message, k the dropout factor times the edge
// weight and G the gradient of returned attention, a score's gradient is
//   δ_ij = α_ij (k_ij (g_i·v_j + G_ij) − D_i),   D_i = Σ_j α_ij k_ij (g_i·v_j + G_ij).
#if defined(FLASHGAT_CPU_ATTENTION_BACKWARD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_ATTENTION_BACKWARD_INL_H
#undef FLASHGAT_CPU_ATTENTION_BACKWARD_INL_H
#else
#define FLASHGAT_CPU_ATTENTION_BACKWARD_INL_H
#endif

#include "cpu/attention_forward-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

template <class T>
class BackwardPass {
 public:
  explicit BackwardPass(const AttentionBackward<T>& pass)
      : pass_(pass),
        attention_(pass.attention),
        heads_(attention_.heads),
        by_receiver_(attention_, kReceivers),
        by_sender_(attention_, kSenders),
        combine_(attention_),
        bias_(pass.scratch.partial_bias, by_receiver_.tasks(), attention_.bias.cols) {
    const int64_t receivers = attention_.block->receiver_count();
    if (!combine_.only_adds()) {
      own_grad_sum_ = pass.scratch.grad_sum.resize(receivers, attention_.row_width());
    }
    grad_sum_ = combine_.only_adds() ? pass.upstream.output : ConstView<T>(own_grad_sum_);

    // All that a sender's edge needs of its receiver lies together, in one cache line if it can.
    const int64_t terms = 3 * heads_;
    const MatrixView<T> all = pass.scratch.receiver_terms.resize(
        receivers,
        terms <= 32 ? static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(terms))) : terms);
    log_sums_ = all.col_range(0, heads_);
    mean_dots_ = all.col_range(heads_, heads_);
    receiver_scores_ = all.col_range(2 * heads_, heads_);
  }

  void run() {
    const int tasks = std::max(by_receiver_.tasks(), by_sender_.tasks());
    const bool needs_edges = pass_.gradients.edge_weights || pass_.upstream.weights;
    if (attention_.score == Score::gatv2) {
      run_by_edges(Gatv2Gradients<T>(pass_, tasks));
    } else if (needs_edges || !records_tilt(attention_)) {
      run_by_edges(GatGradients<T>(pass_, tasks));
    } else {
      run_by_tilt(GatGradients<T>(pass_, tasks));
    }
    bias_.write_total(pass_.gradients.bias);
  }

 private:
  // The general way, for any score: both sweeps work out δ for each edge.
  template <class ScoreGradients>
  void run_by_edges(const ScoreGradients& score) {
    const MatrixView<T> grad_weights = pass_.gradients.edge_weights;
    for (int64_t edge = 0; edge < grad_weights.rows; ++edge) *grad_weights.row(edge) = 0;
    by_receiver_.run([&](const EdgeTile& tile, Workspace<T>& work, int task) {
      start_receivers(tile, task);
      const EdgeTerms terms = edge_terms(tile, work, true);
      total_dots(tile, terms, work);
      score.add_edges(tile, score_gradients(tile, terms, work), work, task);
    });
    by_sender_.run([&](const EdgeTile& tile, Workspace<T>& work, int task) {
      const bool known = score.keeps_edges();
      const EdgeTerms terms = edge_terms(tile, work, !known);
      gather_sum<T, 1>(tile, {{{terms.weights, tile.of(pass_.gradients.senders)}}},
                       GatheredRows<T>(grad_sum_, tile.receivers), work);
      undo_message_dropout(tile);
      score.add_edges(tile, known ? nullptr : score_gradients(tile, terms, work), work, task);
    });
    score.finish();
  }

  // Plain GAT needs only the sums of δ·ℓ over each node's edges, ℓ being the LeakyReLU's slope,
  // and those are linear in the rows. For a receiver the sum is g_i·tilt_i. For a sender it is
  // v_j·(Σ_i α k ℓ g_i) − Σ_i α ℓ D_i. So one gather serves, with no dot product for any edge.
  void run_by_tilt(const GatGradients<T>& score) {
    const AttentionRecord<T>& record = pass_.record;
    by_receiver_.run_rows([&](const Tile& tile, Workspace<T>& work, int task) {
      start_receivers(tile, task);
      store_rows(record.receiver_scores.row(tile.first_row), tile.of(receiver_scores_));
      const ConstView<T> g = tile.of(grad_sum_);
      store_rows<T>(row_dots(g, tile.of(record.sum.view()), work), tile.of(mean_dots_));
      score.add_receivers(tile, row_dots(g, tile.of(record.tilt.view()), work), work, task);
    });
    by_sender_.run([&](const EdgeTile& tile, Workspace<T>& work, int task) {
      score.add_senders(tile, sum_senders_by_tilt(tile, work), work, task);
    });
    score.finish();
  }

  // Writes the messages' gradient, and returns that of the senders' terms.
  HWY_NOINLINE const T* sum_senders_by_tilt(const EdgeTile& tile, Workspace<T>& work) const {
    T* offsets = work.totals.reserve(tile.rows * heads_);
    sum_rows<T, 1>(tile, heads_, {weigh_edges_by_tilt(tile, work)}, {offsets});

    const MatrixView<T> tilted = work.wide_tilts.matrix(tile.rows, attention_.row_width());
    gather_sum<T, 2>(tile,
                     {{{work.weights.data(), tile.of(pass_.gradients.senders)},
                       {work.tilted_weights.data(), tilted}}},
                     GatheredRows<T>(grad_sum_, tile.receivers), work);
    undo_message_dropout(tile);

    T* dots = row_dots<T>(tilted, tile.of(messages(attention_, pass_.record)), work);
    fill_padded(dots, tile.rows * heads_,
                [=](int64_t i) { return load(dots + i) - load(offsets + i); });
    return dots;
  }

  // Fills work.weights with α k and work.tilted_weights with α k ℓ, and returns α ℓ D.
  HWY_NOINLINE const T* weigh_edges_by_tilt(const EdgeTile tile, Workspace<T>& work) const {
    const int64_t heads = heads_;
    const int64_t count = tile.entries * heads;
    const T* factors = edge_factors(attention_, tile, work);
    T* sums = work.weights.reserve(count);
    T* log_sums = work.tilted_weights.reserve(count);
    T* mean_dots = work.dots.reserve(count);
    const T* of_senders = pass_.record.sender_scores.row(0);
    for_each_item<T>(
        tile.entries, heads, [=, receivers = log_sums_](auto d, int64_t edge, int64_t head) {
          const T* terms = receivers.row(tile.receivers[edge]) + head;
          const auto sender = hn::LoadU(d, of_senders + tile.senders[edge] * heads + head);
          const int64_t at = edge * heads + head;
          hn::StoreU(hn::LoadU(d, terms), d, log_sums + at);
          hn::StoreU(hn::LoadU(d, terms + heads), d, mean_dots + at);
          hn::StoreU(sender + hn::LoadU(d, terms + 2 * heads), d, sums + at);
        });
    fill_padded(mean_dots, count, [=, below = splat(attention_.slope)](int64_t i) {
      const Vec<T> sum = load(sums + i);
      const Vec<T> alpha = exponential(leaky_relu(sum, below) - load(log_sums + i));
      const Vec<T> tilted = alpha * leaky_relu_gradient(sum, below);
      store<T>(with_factors(alpha, factors, i), sums + i);
      store<T>(with_factors(tilted, factors, i), log_sums + i);
      return tilted * load(mean_dots + i);
    });
    return mean_dots;
  }

  void start_receivers(const Tile& tile, int task) const {
    const AttentionOperands<T>& grad = pass_.gradients;
    combine_.backward(tile, pass_.record.sum,
                      {pass_.upstream.output, own_grad_sum_, grad.residual,
                       grad.bias ? bias_.of(task) : nullptr});
    store_rows(pass_.record.log_sum.row(tile.first_row), tile.of(log_sums_));
  }

  void undo_message_dropout(const Tile& tile) const {
    if (!attention_.message_dropout.active()) return;
    const MatrixView<T> grad = pass_.gradients.senders;
    drop_rows<T>(grad, message_mask(attention_), grad, Write::overwrite,
                 {tile.first_row, tile.first_row + tile.rows});
  }

  struct EdgeTerms {
    T* alpha;
    T* weights;  ///< α k
    T* dots;     ///< α k (g·v + G)
  };

  HWY_NOINLINE EdgeTerms edge_terms(const EdgeTile& tile, Workspace<T>& work,
                                    bool with_dots) const {
    const int64_t count = tile.entries * heads_;
    const EdgeTerms terms = {edge_scores(attention_, pass_.record, tile, work),
                             work.weights.reserve(count),
                             with_dots ? edge_dots(tile, work) : nullptr};
    T* log_sums = work.gathered.reserve(count);
    gather_heads<T>(log_sums_, tile.receivers, tile.entries, log_sums);
    fill_padded(terms.alpha, count,
                [=](int64_t i) { return exponential(load(terms.alpha + i) - load(log_sums + i)); });
    if (tile.side == kReceivers && pass_.gradients.edge_weights) {
      write_edge_weight_gradients(tile, terms, work);
    }
    fill_padded(terms.weights, count,
                [=, factors = edge_factors(attention_, tile, work)](int64_t i) {
                  const Vec<T> weight = with_factors(load(terms.alpha + i), factors, i);
                  if (with_dots) store<T>(weight * load(terms.dots + i), terms.dots + i);
                  return weight;
                });
    return terms;
  }

  // g·v + G
  HWY_NOINLINE T* edge_dots(const EdgeTile& tile, Workspace<T>& work) const {
    const GatheredRows<T> g(grad_sum_, tile.receivers);
    const GatheredRows<T> v(messages(attention_, pass_.record), tile.senders);
    const auto terms = [=, far = tile.side == kSenders ? g : v](int64_t edge) {
      return prefetching(far.later_row(edge), product_terms(g.row(edge), v.row(edge)));
    };
    T* dots = work.dots.reserve(tile.entries * heads_);
    head_sums(tile.entries, terms, work, dots);
    for (int64_t edge = 0; pass_.upstream.weights && edge < tile.entries; ++edge) {
      const T* returned = pass_.upstream.weights.row(tile.ids[edge]);
      for (int64_t head = 0; head < heads_; ++head) dots[edge * heads_ + head] += returned[head];
    }
    return dots;
  }

  // Called while terms.dots still holds g·v + G.
  HWY_NOINLINE void write_edge_weight_gradients(const EdgeTile& tile, const EdgeTerms terms,
                                                Workspace<T>& work) const {
    T* per_head = work.gathered.reserve(tile.entries * heads_);
    fill_padded(per_head, tile.entries * heads_,
                [=, factors = dropout_factors(attention_, tile, work)](int64_t i) {
                  return with_factors<T>(load(terms.alpha + i) * load(terms.dots + i), factors, i);
                });
    for (int64_t edge = 0; edge < tile.entries; ++edge, per_head += heads_) {
      *pass_.gradients.edge_weights.row(tile.ids[edge]) =
          std::accumulate(per_head, per_head + heads_, T(0));
    }
  }

  // D
  void total_dots(const EdgeTile& tile, const EdgeTerms& terms, Workspace<T>& work) const {
    T* totals = work.totals.reserve(tile.rows * heads_);
    sum_rows<T, 1>(tile, heads_, {terms.dots}, {totals});
    store_rows<T>(totals, tile.of(mean_dots_));
  }

  // δ
  HWY_NOINLINE T* score_gradients(const EdgeTile& tile, const EdgeTerms terms,
                                  Workspace<T>& work) const {
    T* mean_dots = work.gathered.reserve(tile.entries * heads_);
    gather_heads<T>(mean_dots_, tile.receivers, tile.entries, mean_dots);
    fill_padded(terms.dots, tile.entries * heads_, [=](int64_t i) {
      return hn::NegMulAdd(load(terms.alpha + i), load(mean_dots + i), load(terms.dots + i));
    });
    return terms.dots;
  }

  const AttentionBackward<T>& pass_;
  const Attention<T>& attention_;
  int64_t heads_;
  EdgeSweep<T> by_receiver_;
  EdgeSweep<T> by_sender_;
  Combine<T> combine_;
  PartialSums<T> bias_;
  MatrixView<T> own_grad_sum_;  // empty if the output's gradient serves as it is
  ConstView<T> grad_sum_;
  MatrixView<T> log_sums_;
  MatrixView<T> mean_dots_;
  MatrixView<T> receiver_scores_;
};

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
