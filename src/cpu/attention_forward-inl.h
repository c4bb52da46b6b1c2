// Fused attention: score, softmax, dropout, weighted sum and activation, one tile of receivers
// at a time. Numbers for single edges exist only in the tile's working arrays.
#if defined(FLASHGAT_CPU_ATTENTION_FORWARD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_ATTENTION_FORWARD_INL_H
#undef FLASHGAT_CPU_ATTENTION_FORWARD_INL_H
#else
#define FLASHGAT_CPU_ATTENTION_FORWARD_INL_H
#endif

#include "cpu/combine-inl.h"
#include "cpu/gat_score-inl.h"
#include "cpu/gatv2_score-inl.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// Returns work.scores.
template <class T>
HWY_INLINE T* edge_scores(const Attention<T>& attention, const AttentionRecord<T>& record,
                          const EdgeTile& tile, Workspace<T>& work) {
  if (attention.score == Score::gatv2) {
    gatv2_scores(attention, tile, work);
  } else {
    gat_scores(attention, record, tile, work);
  }
  return work.scores.data();
}

/// Whether the forward pass records the tilt, with which GAT's backward pass needs no sweep over
/// the receivers' edges.
template <class T>
bool records_tilt(const Attention<T>& attention) {
  return attention.score == Score::gat && !attention.edge_features;
}

// A softmax subtracts each row's largest score only to keep exp in range. Within ±32 that is not
// needed, which spares nearly every tile two passes. Returns the shifts, or null if it made none.
template <class T>
HWY_NOINLINE const T* shift_into_range(const EdgeTile& tile, T* scores, Workspace<T>& work) {
  const int64_t heads = work.heads;
  const int64_t count = tile.entries * heads;
  const Vec<T> limit = splat<T>(32);
  auto too_large = hn::FirstN(Tag<T>(), 0);
  for_each_vector<T>(count, [&](int64_t i, auto lanes) {
    too_large = hn::Or(too_large, hn::Abs(lanes.load(scores + i)) > limit);
  });
  if (hn::AllFalse(Tag<T>(), too_large)) return nullptr;

  T* shifts = work.shifts.reserve(tile.rows * heads);
  max_rows(tile, heads, scores, shifts);
  T* of_edges = work.gathered.reserve(count);
  for_each_item<T>(tile.entries, heads, [=](auto d, int64_t edge, int64_t head) {
    const T* shift = shifts + (tile.receivers[edge] - tile.first_row) * heads + head;
    hn::StoreU(hn::LoadU(d, shift), d, of_edges + edge * heads + head);
  });
  fill_padded(scores, count, [=](int64_t i) { return load(scores + i) - load(of_edges + i); });
  return shifts;
}

/// kSums is 2 if the tilt is summed beside the output, from weights times the LeakyReLU's slope.
template <class T, size_t kSums>
class ForwardTile {
 public:
  ForwardTile(const Attention<T>& attention, AttentionRecord<T>& record, const EdgeTile& tile,
              Workspace<T>& work)
      : attention_(attention), record_(record), tile_(tile), work_(work) {}

  void run(const AttentionResults<T>& results) {
    T* scores = edge_scores(attention_, record_, tile_, work_);
    const T* shifts = shift_into_range(tile_, scores, work_);
    exponentiate(scores);
    total_rows(shifts);
    if (const T* factors = edge_factors(attention_, tile_, work_)) apply(factors);
    if (results.weights) write_weights(results.weights);
    Combine<T>(attention_).forward(tile_, sum_messages(), results.output);
  }

 private:
  static constexpr bool kTilt = kSums == 2;

  int64_t edge_values() const { return tile_.entries * attention_.heads; }
  int64_t row_values() const { return tile_.rows * attention_.heads; }

  HWY_NOINLINE void exponentiate(const T* scores) {
    T* tilted = kTilt ? work_.tilted_weights.reserve(edge_values()) : nullptr;
    fill_padded(work_.weights.reserve(edge_values()), edge_values(),
                [=, slopes = work_.slopes.data()](int64_t i) {
                  const Vec<T> weight = exponential(load(scores + i));
                  if constexpr (kTilt) store<T>(weight * load(slopes + i), tilted + i);
                  return weight;
                });
  }

  // Leaves 1 / total in work.totals, and the mean slope in work.tilted_totals.
  HWY_NOINLINE void total_rows(const T* shifts) {
    T* totals = work_.totals.reserve(row_values());
    T* tilted = work_.tilted_totals.reserve(row_values());
    if constexpr (kTilt) {
      sum_rows<T, 2>(tile_, attention_.heads, {work_.weights.data(), work_.tilted_weights.data()},
                     {totals, tilted});
    } else {
      sum_rows<T, 1>(tile_, attention_.heads, {work_.weights.data()}, {totals});
    }
    T* log_sum = record_.for_backward ? record_.log_sum.row(tile_.first_row) : nullptr;
    for_each_vector<T>(row_values(), [=](int64_t i, auto lanes) {
      const Vec<T> total = load(totals + i);
      const Vec<T> inverse = hn::IfThenElseZero(total > splat<T>(0), splat<T>(1) / total);
      store<T>(inverse, totals + i);
      if constexpr (kTilt) store<T>(load(tilted + i) * inverse, tilted + i);
      if (log_sum == nullptr) return;
      lanes.store(logarithm(total) + (shifts != nullptr ? load(shifts + i) : splat<T>(0)),
                  log_sum + i);
    });
  }

  HWY_NOINLINE void apply(const T* factors) {
    const std::array arrays = {work_.weights.data(), work_.tilted_weights.data()};
    for (T* weights : std::span(arrays).first(kSums)) {
      fill_padded(weights, edge_values(),
                  [=](int64_t i) { return load(weights + i) * load(factors + i); });
    }
  }

  HWY_NOINLINE void write_weights(const MatrixView<T> out) {
    for (int64_t edge = 0; edge < tile_.entries; ++edge) {
      const T* weights = work_.weights.data() + edge * out.cols;
      const T* inverse = work_.totals.data() + (tile_.receivers[edge] - tile_.first_row) * out.cols;
      T* to = out.row(tile_.ids[edge]);
      for_each_vector<T>(out.cols, [=](int64_t head, auto lanes) {
        lanes.store(load(weights + head) * load(inverse + head), to + head);
      });
    }
  }

  // The weights are not normalised, so the sums are, afterwards: once a row and not once an edge.
  HWY_NOINLINE HWY_FLATTEN ConstView<T> sum_messages() {
    const MatrixView<T> raw = work_.wide_rows.matrix(tile_.rows, attention_.row_width());
    WeightedSums<T, kSums> sums = {{{work_.weights.data(), raw}}};
    if constexpr (kTilt)
      sums[1] = {work_.tilted_weights.data(), work_.wide_tilts.matrix(raw.rows, raw.cols)};
    gather_sum(tile_, sums, GatheredRows<T>(messages(attention_, record_), tile_.senders), work_);

    const MatrixView<T> sum = record_.for_backward ? tile_.of(record_.sum.view())
                                                   : work_.wide_tilts.matrix(raw.rows, raw.cols);
    const MatrixView<T> tilt = kTilt ? tile_.of(record_.tilt.view()) : MatrixView<T>();
    const T* inverses = work_.totals.data();
    const T* mean_slopes = work_.tilted_totals.data();
    for_each_column_vector(work_, [=](int64_t c, auto lanes, auto spread) {
      for (int64_t row = 0; row < raw.rows; ++row) {
        const Vec<T> inverse = spread(inverses, row);
        const Vec<T> value = load(raw.row(row) + c) * inverse;
        lanes.store(value, sum.row(row) + c);
        if constexpr (kTilt) {
          const Vec<T> tilted = load(sums[1].out.row(row) + c) * inverse;
          lanes.store(hn::NegMulAdd(spread(mean_slopes, row), value, tilted), tilt.row(row) + c);
        }
      }
    });
    return sum;
  }

  const Attention<T>& attention_;
  AttentionRecord<T>& record_;
  const EdgeTile& tile_;
  Workspace<T>& work_;
};

template <class T>
void attention_forward(const Attention<T>& attention, AttentionRecord<T>& record,
                       const AttentionResults<T>& results) {
  const int64_t receivers = attention.block->receiver_count();
  const int64_t width = attention.row_width();
  const bool with_tilt = record.for_backward && records_tilt(attention);
  if (record.for_backward) {
    record.sum.resize(receivers, width);
    record.log_sum.resize(receivers, attention.heads);
  }
  if (with_tilt) record.tilt.resize(receivers, width);
  if (attention.score == Score::gat) prepare_gat_scores(attention, record);
  if (attention.message_dropout.active()) {
    drop_matrix(attention.senders, message_mask(attention),
                record.messages.resize(attention.senders.rows, width), Write::overwrite);
  }
  EdgeSweep<T>(attention, kReceivers).run([&](const EdgeTile& tile, Workspace<T>& work, int) {
    if (with_tilt) return ForwardTile<T, 2>(attention, record, tile, work).run(results);
    ForwardTile<T, 1>(attention, record, tile, work).run(results);
  });
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
