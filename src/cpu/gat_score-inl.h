// GAT's score, LeakyReLU(a_s·s_j + a_r·r_i + a_e·u_ij): a sum of one number for each sender,
// receiver and edge, so the edges never look at the projected rows.
#if defined(FLASHGAT_CPU_GAT_SCORE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_GAT_SCORE_INL_H
#undef FLASHGAT_CPU_GAT_SCORE_INL_H
#else
#define FLASHGAT_CPU_GAT_SCORE_INL_H
#endif

#include "cpu/edge_tile-inl.h"
#include "cpu/head_sums-inl.h"
#include "cpu/matmul.h"
#include "cpu/partial_sums.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

// scores = the dot products of `rows` with `vector`, plus the bias if it is not null.
template <class T>
HWY_NOINLINE void score_rows(ConstView<T> rows, ConstView<T> vector, const T* bias,
                             MatrixView<T> scores, Workspace<T>& work) {
  T* dots = row_dots(rows, repeated(vector), work);
  for (int64_t row = 0; bias != nullptr && row < rows.rows; ++row) {
    for (int64_t head = 0; head < scores.cols; ++head) dots[row * scores.cols + head] += bias[head];
  }
  store_rows(dots, scores);
}

template <class T>
struct ScoredRows {
  ConstView<T> rows;
  ConstView<T> vector;
  MatrixView<T> grad_rows;
  T* grad_vector;  ///< Added to.
};

template <class T>
HWY_NOINLINE HWY_FLATTEN void score_rows_backward(const T* grad_scores, const ScoredRows<T> scored,
                                                  Write write, Workspace<T>& work) {
  for_each_column_vector(work, [=](int64_t c, auto lanes, auto spread) {
    const Vec<T> vector = lanes.load(scored.vector.data + c);
    Vec<T> grad_vector = splat<T>(0);
    for (int64_t row = 0; row < scored.rows.rows; ++row) {
      const Vec<T> g = spread(grad_scores, row);
      T* out = scored.grad_rows.row(row) + c;
      grad_vector = hn::MulAdd(g, lanes.load(scored.rows.row(row) + c), grad_vector);
      lanes.store(write == Write::accumulate ? hn::MulAdd(g, vector, lanes.load(out)) : g * vector,
                  out);
    }
    lanes.store(lanes.load(scored.grad_vector + c) + grad_vector, scored.grad_vector + c);
  });
}

/// Fills the record with the terms of the senders, the receivers and the edges.
template <class T>
void prepare_gat_scores(const Attention<T>& attention, AttentionRecord<T>& record) {
  const int64_t heads = attention.heads;
  const std::array rows = {attention.senders, attention.receiver_rows()};
  const std::array vectors = {attention.sender_vector, attention.receiver_vector};
  const std::array scores = {record.sender_scores.resize(rows[kSenders].rows, heads),
                             record.receiver_scores.resize(rows[kReceivers].rows, heads)};
  const int64_t most_rows = std::max(rows[kSenders].rows, rows[kReceivers].rows);
  for_each_dense_tile(most_rows, attention.row_width(), [&](Range range) {
    for (const Side side : {kSenders, kReceivers}) {
      const int64_t count = std::min(range.end, rows[side].rows) - range.begin;
      if (count <= 0) continue;
      score_rows(rows[side].row_range(range.begin, count), vectors[side],
                 attention.score_bias ? attention.score_bias.row(side) : nullptr,
                 scores[side].row_range(range.begin, count), workspace<T>(heads, attention.width));
    }
  });
  if (!attention.edge_features) return;

  // a_e·(W_e f) = f·(W_e a_e), which spares projecting each edge to H·C.
  const ConstView<T> features = attention.edge_features;
  const MatrixView<T> directions = record.edge_directions.resize(features.cols, heads);
  score_rows<T>(attention.edge_projection, attention.edge_vector, nullptr, directions,
                workspace<T>(heads, attention.width));
  matmul(features, directions, record.edge_scores.resize(features.rows, heads), Write::overwrite);
}

/// Fills work.scores, and work.slopes with the LeakyReLU's derivative.
template <class T>
HWY_NOINLINE void gat_scores(const Attention<T>& attention, const AttentionRecord<T>& record,
                             const EdgeTile tile, Workspace<T>& work) {
  const int64_t heads = attention.heads;
  const int64_t count = tile.entries * heads;
  T* scores = work.scores.reserve(count);
  T* slopes = work.slopes.reserve(count);
  const T* of_senders = record.sender_scores.row(0);
  const T* of_receivers = record.receiver_scores.row(0);
  for_each_item<T>(tile.entries, heads, [=](auto d, int64_t edge, int64_t head) {
    const auto sum = hn::LoadU(d, of_senders + tile.senders[edge] * heads + head) +
                     hn::LoadU(d, of_receivers + tile.receivers[edge] * heads + head);
    hn::StoreU(sum, d, scores + edge * heads + head);
  });
  if (attention.edge_features) {
    T* of_edges = work.gathered.reserve(count);
    gather_heads(record.edge_scores.view(), tile.ids, tile.entries, of_edges);
    fill_padded(scores, count, [=](int64_t i) { return load(scores + i) + load(of_edges + i); });
  }
  const Vec<T> slope = splat(attention.slope);
  fill_padded(scores, count, [=](int64_t i) {
    const Vec<T> sum = load(scores + i);
    store<T>(leaky_relu_gradient(sum, slope), slopes + i);
    return leaky_relu(sum, slope);
  });
}

/// Carries the scores' gradients back to the rows and the parameters.
template <class T>
class GatGradients {
 public:
  GatGradients(const AttentionBackward<T>& pass, int tasks)
      : attention_(pass.attention),
        pass_(pass),
        vectors_{PartialSums(pass.scratch.partial_vectors[0], tasks, attention_.row_width()),
                 PartialSums(pass.scratch.partial_vectors[1], tasks, attention_.row_width())},
        biases_{PartialSums(pass.scratch.partial_score_biases[0], tasks, attention_.heads),
                PartialSums(pass.scratch.partial_score_biases[1], tasks, attention_.heads)},
        grad_receiver_scores_(pass.scratch.grad_receivers.resize(attention_.block->receiver_count(),
                                                                 attention_.heads)) {
    if (!attention_.edge_features) return;
    const MatrixView<T> grad_edges =
        pass.scratch.grad_edge_scores.resize(attention_.edge_features.rows, attention_.heads);
    std::fill_n(grad_edges.data, grad_edges.size(), T(0));  // for pruned edges
  }

  /// Whether the receivers' sweep leaves each edge's gradient, so that the senders' need not give
  /// it.
  bool keeps_edges() const { return static_cast<bool>(attention_.edge_features); }

  /// From the gradient of each edge's score. Receivers come first, in a sweep of their own.
  void add_edges(const EdgeTile& tile, T* grad_scores, Workspace<T>& work, int task) const {
    const int64_t heads = attention_.heads;
    if (grad_scores == nullptr) {
      grad_scores = work.dots.reserve(tile.entries * heads);
      gather_heads<T>(pass_.scratch.grad_edge_scores, tile.ids, tile.entries, grad_scores);
    } else {
      fill_padded(grad_scores, tile.entries * heads, [=, slopes = work.slopes.data()](int64_t i) {
        return load(grad_scores + i) * load(slopes + i);
      });
    }
    if (tile.side == kReceivers && attention_.edge_features) {
      for (int64_t edge = 0; edge < tile.entries; ++edge) {
        copy_exactly(grad_scores + edge * heads, heads,
                     pass_.scratch.grad_edge_scores.row(tile.ids[edge]));
      }
    }
    T* totals = work.totals.reserve(tile.rows * heads);
    sum_rows<T, 1>(tile, heads, {grad_scores}, {totals});
    if (tile.side == kReceivers) return add_receivers(tile, totals, work, task);
    add_senders(tile, totals, work, task);
  }

  /// From the gradient of each receiver's term.
  void add_receivers(const Tile& tile, const T* grad_scores, Workspace<T>& work, int task) const {
    add_bias(kReceivers, grad_scores, tile.rows, task);
    if (!attention_.receivers) return store_rows(grad_scores, tile.of(grad_receiver_scores_));
    score_rows_backward<T>(grad_scores,
                           {tile.of(attention_.receivers), attention_.receiver_vector,
                            tile.of(pass_.gradients.receivers), vectors_[kReceivers].of(task)},
                           Write::overwrite, work);
  }

  /// From the gradient of each sender's term. Adds to the messages' gradient, which is in place.
  void add_senders(const Tile& tile, const T* grad_scores, Workspace<T>& work, int task) const {
    add_bias(kSenders, grad_scores, tile.rows, task);
    ScoredRows<T> scored = {tile.of(attention_.senders), attention_.sender_vector,
                            tile.of(pass_.gradients.senders), vectors_[kSenders].of(task)};
    score_rows_backward(grad_scores, scored, Write::accumulate, work);

    scored.rows.rows = std::min(tile.rows, grad_receiver_scores_.rows - tile.first_row);
    if (attention_.receivers || scored.rows.rows <= 0) return;
    scored.vector = attention_.receiver_vector;
    scored.grad_vector = vectors_[kReceivers].of(task);
    score_rows_backward<T>(grad_receiver_scores_.row(tile.first_row), scored, Write::accumulate,
                           work);
  }

  void finish() const {
    const AttentionOperands<T>& grad = pass_.gradients;
    vectors_[kSenders].write_total(grad.sender_vector);
    vectors_[kReceivers].write_total(grad.receiver_vector);
    for (const Side side : {kSenders, kReceivers}) {
      if (grad.score_bias) biases_[side].write_total(grad.score_bias.row_range(side, 1));
    }
    if (attention_.edge_features) finish_edges();
  }

 private:
  void add_bias(Side side, const T* grad_scores, int64_t rows, int task) const {
    if (!pass_.gradients.score_bias) return;
    T* total = biases_[side].of(task);
    for (int64_t row = 0; row < rows; ++row, grad_scores += attention_.heads) {
      for (int64_t head = 0; head < attention_.heads; ++head) total[head] += grad_scores[head];
    }
  }

  void finish_edges() const {
    const AttentionOperands<T>& grad = pass_.gradients;
    const ConstView<T> grad_scores = pass_.scratch.grad_edge_scores;
    if (grad.edge_features) {
      matmul(grad_scores, pass_.record.edge_directions.view().transposed(), grad.edge_features,
             Write::overwrite);
    }
    const MatrixView<T> grad_directions =
        pass_.scratch.grad_edge_directions.resize(attention_.edge_features.cols, attention_.heads);
    matmul(attention_.edge_features.transposed(), grad_scores, grad_directions, Write::overwrite);
    std::fill_n(grad.edge_vector.data, grad.edge_vector.cols, T(0));
    score_rows_backward<T>(grad_directions.data,
                           {attention_.edge_projection, attention_.edge_vector,
                            grad.edge_projection, grad.edge_vector.data},
                           Write::overwrite, workspace<T>(attention_.heads, attention_.width));
  }

  const Attention<T>& attention_;
  const AttentionBackward<T>& pass_;
  std::array<PartialSums<T>, 2> vectors_;
  std::array<PartialSums<T>, 2> biases_;
  MatrixView<T> grad_receiver_scores_;
};

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
