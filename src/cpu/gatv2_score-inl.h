// GATv2's score, a·LeakyReLU(x) with x = s_j + r_i + u_ij. Each pass forms x again in registers,
// so no vector is ever stored for an edge.
//
// With ℓ the LeakyReLU's derivative and δ the score's gradient, let Q be the sum of δ·ℓ(x) over a
// row's edges. The row's gradient is a ⊙ Q, and since LeakyReLU(x) = ℓ(x)·x, the gradient of a is
// the sum of row ⊙ Q over the senders, the receivers and the rows of the edge projection.
#if defined(FLASHGAT_CPU_GATV2_SCORE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_GATV2_SCORE_INL_H
#undef FLASHGAT_CPU_GATV2_SCORE_INL_H
#else
#define FLASHGAT_CPU_GATV2_SCORE_INL_H
#endif

#include "cpu/edge_tile-inl.h"
#include "cpu/head_sums-inl.h"
#include "cpu/partial_sums.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// x for the edges of a tile, read like GatheredRows.
template <class T, bool kEdgeFeatures>
class EdgeInputs {
 public:
  EdgeInputs(const Attention<T>& attention, const EdgeTile& tile)
      : senders_(attention.senders, tile.senders),
        receivers_(attention.receiver_rows(), tile.receivers),
        neighbours_(tile.side == kSenders ? receivers_ : senders_),
        features_(attention.edge_features),
        projection_(attention.edge_projection),
        ids_(tile.ids) {}

  HWY_INLINE auto operator()(int64_t edge, int64_t first) const {
    const T* features = kEdgeFeatures ? features_.row(ids_[edge]) : nullptr;
    return [=, sender = senders_(edge, first), receiver = receivers_(edge, first),
            projection = projection_](int64_t column, auto lanes) {
      Vec<T> x = sender(column, lanes) + receiver(column, lanes);
      for (int64_t f = 0; kEdgeFeatures && f < projection.rows; ++f) {
        x = hn::MulAdd(splat(features[f]), lanes.load(projection.row(f) + first + column), x);
      }
      return x;
    };
  }

  HWY_INLINE const T* later_row(int64_t edge) const { return neighbours_.later_row(edge); }

 private:
  GatheredRows<T> senders_;
  GatheredRows<T> receivers_;
  GatheredRows<T> neighbours_;
  ConstView<T> features_;
  ConstView<T> projection_;
  const EdgeId* ids_;
};

template <class T, class Body>
HWY_INLINE void with_edge_inputs(const Attention<T>& attention, const EdgeTile& tile,
                                 const Body& body) {
  if (attention.edge_features) return body(EdgeInputs<T, true>(attention, tile));
  body(EdgeInputs<T, false>(attention, tile));
}

/// ℓ(x), read like GatheredRows. Scoring has just brought the rows into the cache.
template <class T, class Inputs>
struct EdgeSlopes {
  Inputs inputs;
  T slope;

  HWY_INLINE auto operator()(int64_t edge, int64_t first) const {
    return [x = inputs(edge, first), below = splat(slope)](int64_t column, auto lanes) {
      return leaky_relu_gradient(x(column, lanes), below);
    };
  }
  HWY_INLINE void prefetch(int64_t /*edge*/, int64_t /*column*/, int64_t /*columns*/) const {}
};

/// Fills work.scores.
template <class T>
HWY_NOINLINE void gatv2_scores(const Attention<T>& attention, const EdgeTile& tile,
                               Workspace<T>& work) {
  with_edge_inputs(attention, tile, [&](const auto& inputs) {
    const auto terms = [inputs, vector = attention.sender_vector,
                        slope = attention.slope](int64_t edge) {
      return prefetching(inputs.later_row(edge),
                         [=, x = inputs(edge, 0)](Vec<T> sum, int64_t column, auto lanes) {
                           return hn::MulAdd(leaky_relu(x(column, lanes), splat(slope)),
                                             lanes.load(vector.data + column), sum);
                         });
    };
    head_sums(tile.entries, terms, work, work.scores.reserve(tile.entries * work.heads));
  });
}

/// Carries the scores' gradients back to the rows and the parameters.
template <class T>
class Gatv2Gradients {
 public:
  Gatv2Gradients(const AttentionBackward<T>& pass, int tasks)
      : attention_(pass.attention),
        grad_(pass.gradients),
        vector_(pass.scratch.partial_vectors[0], tasks, attention_.row_width()),
        edge_projection_(pass.scratch.partial_edge_projection, tasks,
                         attention_.edge_projection.size()),
        grad_receivers_(attention_.receivers
                            ? grad_.receivers
                            : pass.scratch.grad_receivers.resize(attention_.block->receiver_count(),
                                                                 attention_.row_width())) {
    for (int64_t edge = 0; edge < grad_.edge_features.rows; ++edge) {  // for pruned edges
      std::fill_n(grad_.edge_features.row(edge), grad_.edge_features.cols, T(0));
    }
  }

  static constexpr bool keeps_edges() { return false; }

  /// Receivers come first, in a sweep of their own. For senders it adds to the messages' gradient.
  void add_edges(const EdgeTile& tile, const T* grad_scores, Workspace<T>& work, int task) const {
    const MatrixView<T> sums = work.wide_rows.matrix(tile.rows, attention_.row_width());
    with_edge_inputs(attention_, tile, [&]<class Inputs>(const Inputs& inputs) {
      gather_sum<T, 1>(tile, {{{grad_scores, sums}}},
                       EdgeSlopes<T, Inputs>{inputs, attention_.slope}, work);
    });
    if (tile.side == kReceivers) {
      add_rows(sums, tile.of(attention_.receiver_rows()), tile.of(grad_receivers_),
               Write::overwrite, task);
      if (attention_.edge_features) add_edge_features(tile, grad_scores, work, task);
      return;
    }
    add_rows(sums, tile.of(attention_.senders), tile.of(grad_.senders), Write::accumulate, task);
    if (attention_.receivers) return;
    const Range shared = {tile.first_row,
                          std::min(tile.first_row + tile.rows, grad_receivers_.rows)};
    drop_rows<T>(grad_receivers_, {}, grad_.senders, Write::accumulate, shared);
  }

  void finish() const {
    if (const ConstView<T> projection = attention_.edge_projection) {
      add_rows({edge_projection_.total(), projection.rows, projection.cols}, projection,
               grad_.edge_projection, Write::overwrite, 0);
    }
    vector_.write_total(grad_.sender_vector);
  }

 private:
  // From Q to the gradients of the rows and of a.
  HWY_NOINLINE void add_rows(const ConstView<T> sums, const ConstView<T> rows,
                             const MatrixView<T> grad_rows, Write write, int task) const {
    T* total = vector_.of(task);
    for_each_vector<T>(rows.cols, [=, vector = attention_.sender_vector.data](int64_t c,
                                                                              auto lanes) {
      const Vec<T> a = lanes.load(vector + c);
      Vec<T> grad_a = splat<T>(0);
      for (int64_t row = 0; row < rows.rows; ++row) {
        const Vec<T> q = lanes.load(sums.row(row) + c);
        T* out = grad_rows.row(row) + c;
        grad_a = hn::MulAdd(q, lanes.load(rows.row(row) + c), grad_a);
        lanes.store(write == Write::accumulate ? hn::MulAdd(q, a, lanes.load(out)) : q * a, out);
      }
      lanes.store(lanes.load(total + c) + grad_a, total + c);
    });
  }

  // Row f of the edge projection has for its Q the sum over edges of feature f times δ·ℓ(x).
  HWY_NOINLINE void add_edge_features(const EdgeTile& tile, const T* grad_scores,
                                      Workspace<T>& work, int task) const {
    const ConstView<T> projection = attention_.edge_projection;
    const EdgeSlopes<T, EdgeInputs<T, true>> slopes = {{attention_, tile}, attention_.slope};
    const MatrixView<T> sums = {edge_projection_.of(task), projection.rows, projection.cols};
    for_each_column_vector(work, [&](int64_t c, auto lanes, auto spread) {
      const Vec<T> a = lanes.load(attention_.sender_vector.data + c);
      for (int64_t edge = 0; edge < tile.entries; ++edge) {
        const Vec<T> q = spread(grad_scores, edge) * slopes(edge, 0)(c, lanes);
        const T* features = attention_.edge_features.row(tile.ids[edge]);
        for (int64_t f = 0; f < projection.rows; ++f) {
          T* sum = sums.row(f) + c;
          lanes.store(hn::MulAdd(splat(features[f]), q, lanes.load(sum)), sum);
        }
        for (int64_t f = 0; f < grad_.edge_features.cols; ++f) {
          grad_.edge_features.row(tile.ids[edge])[f] +=
              sum_lanes<T>(q * a * lanes.load(projection.row(f) + c));
        }
      }
    });
  }

  const Attention<T>& attention_;
  const AttentionOperands<T>& grad_;
  PartialSums<T> vector_;
  PartialSums<T> edge_projection_;
  MatrixView<T> grad_receivers_;
};

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
