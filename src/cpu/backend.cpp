// Compiles the kernels once for each instruction set, and chooses among them at run time.
#include "cpu/backend.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/backend.cpp"
#include <hwy/foreach_target.h>  // must come before any other Highway header

#include "cpu/attention_backward-inl.h"
#include "cpu/loss-inl.h"
#include "cpu/normalise-inl.h"
#include "cpu/readout-inl.h"
#include "cpu/sparse_product-inl.h"
#include "ops/ranking.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

template <class T>
class CpuBackend final : public HostBackend<T> {
 public:
  std::string_view name() const override { return hwy::TargetName(HWY_TARGET); }

  void matmul(ConstView<T> a, ConstView<T> b, MatrixView<T> c, Write write) const override {
    cpu::matmul(a, b, c, write);
  }
  std::optional<Csr<T>> compress(ConstView<T> dense, double densest) const override {
    return non_zeros(dense, densest);
  }
  void sparse_matmul(const SparseOperand& x, ConstView<T> weight,
                     MatrixView<T> out) const override {
    sparse_product<SparseRows::nodes>(x, weight, out);
  }
  void sparse_matmul_transposed(const SparseOperand& x, ConstView<T> gradient,
                                MatrixView<T> out) const override {
    sparse_product<SparseRows::features>(x, gradient, out);
  }

  void dropout(ConstView<T> in, const RowDropout& mask, MatrixView<T> out,
               Write write) const override {
    drop_matrix(in, mask, out, write);
  }
  void rearrange(ConstView<T> in, MatrixView<T> out) const override {
    constexpr int64_t kStrip = 16;  // so that a transposed side uses whole cache lines too
    for (int64_t first = 0; first < in.rows; first += kStrip) {
      for (int64_t c = 0; c < in.cols; ++c) {
        for (int64_t r = first; r < std::min(first + kStrip, in.rows); ++r) out(r, c) = in(r, c);
      }
    }
  }
  void zero(MatrixView<T> out) const override {
    for (int64_t row = 0; row < out.rows; ++row) std::fill_n(out.row(row), out.cols, T(0));
  }
  void column_sums(ConstView<T> in, T scale, MatrixView<T> out, Write write) const override {
    const int tasks = task_count(in.size() / 2);
    const PartialSums<T> sums(Workspace<T>::of_this_thread().column_sums, tasks, in.cols);
    run_tasks(tasks, [&](int task) {
      const MatrixView<T> one_row = {sums.of(task), in.rows, in.cols, 0};
      drop_rows(in, {}, one_row, Write::accumulate, share(in.rows, task, tasks));
    });
    const T* totals = sums.total();
    for (int64_t c = 0; c < in.cols; ++c)
      out(0, c) = scale * totals[c] + (write == Write::accumulate ? out(0, c) : 0);
  }

  void attend(const Attention<T>& attention, AttentionRecord<T>& record,
              const AttentionResults<T>& results) const override {
    attention_forward(attention, record, results);
  }
  void attend_backward(const AttentionBackward<T>& pass) const override {
    BackwardPass<T>(pass).run();
  }

  void moments(Norm norm, ConstView<T> in, MatrixView<T> out) const override {
    find_moments(norm, in, out);
  }
  void normalise(const Normalisation<T>& step, MatrixView<T> out) const override {
    Normaliser<T>(step, Workspace<T>::of_this_thread().inverse_deviations).forward(out);
  }
  void normalise_backward(const Normalisation<T>& step,
                          const NormalisationGradients<T>& gradients) const override {
    Normaliser<T>(step, Workspace<T>::of_this_thread().inverse_deviations).backward(gradients);
  }

  void pool(const Pool<T>& step, MatrixView<T> out) const override { pool_graphs(step, out); }
  void pool_backward(const Pool<T>& step, const PoolGradients<T>& gradients) const override {
    pool_graphs_backward(step, gradients);
  }
  void pair_products(const PairProducts<T>& step, T* scores) const override {
    multiply_pairs(step, scores);
  }
  void pair_products_backward(const PairProducts<T>& step,
                              const PairGradients<T>& gradients) const override {
    multiply_pairs_backward(step, gradients);
  }

  void softmax_loss(ConstView<T> logits, std::span<const int32_t> classes,
                    const LossGradient<T>& gradient, LossOutput out) const override {
    report(softmax_totals(logits, classes, gradient), out);
  }
  void sigmoid_loss(ConstView<T> logits, ConstView<T> targets, const LossGradient<T>& gradient,
                    LossOutput out) const override {
    report(sigmoid_totals(logits, targets, gradient), out);
  }
  void squared_loss(ConstView<T> values, ConstView<T> targets, const LossGradient<T>& gradient,
                    LossOutput out) const override {
    report(squared_totals(values, targets, gradient), out);
  }
  void order_pairs(ConstView<T> logits, std::span<const int32_t> classes, double weight,
                   LossTotals* totals) const override {
    std::array<std::vector<T>, 2> scores;
    for (int64_t row = 0; row < logits.rows; ++row) {
      if (classes[row] >= 0) scores[classes[row]].push_back(ranking_score(logits, row));
    }
    totals->ordered_pairs += weight * static_cast<double>(count_ordered_pairs(
                                          std::move(scores[1]), std::move(scores[0])));
  }

  void adam(const AdamStep& step, const AdamState<T>& state) const override {
    constexpr int64_t kLine = 16;
    const int64_t size = state.size;
    for_each_dense_tile((size + kLine - 1) / kLine, kLine, [&](Range lines) {
      adam_range(step, state, {lines.begin * kLine, std::min(lines.end * kLine, size)});
    });
  }

 private:
  static void report(LossTotals totals, LossOutput out) {
    *out.totals = out.write == Write::accumulate ? totals += *out.totals : totals;
  }

  static void adam_range(const AdamStep step, const AdamState<T> state, Range range) {
    for_each_vector<T>(range.size(), [=](int64_t i, auto lanes) {
      const int64_t at = range.begin + i;
      Vec<T> mean = lanes.load(&state.means[at]);
      Vec<T> square = lanes.load(&state.squares[at]);
      const Vec<T> weight = adam_update(step, lanes.load(&state.weights[at]),
                                        lanes.load(&state.gradients[at]), mean, square);
      lanes.store(weight, &state.weights[at]);
      lanes.store(mean, &state.means[at]);
      lanes.store(square, &state.squares[at]);
    });
  }
};

const HostBackend<float>* float32_backend() {
  static const CpuBackend<float> backend;
  return &backend;
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace flashgat::cpu {

HWY_EXPORT(float32_backend);

std::vector<const HostBackend<float>*> float32_backends() {
  std::vector<const HostBackend<float>*> backends;
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::ChosenTarget chosen;
    chosen.Update(target);
    backends.push_back(HWY_DISPATCH_TABLE(float32_backend)[chosen.GetIndex()]());
  }
  return backends;
}

const HostBackend<double>& float64_backend() {
  static const HWY_STATIC_DISPATCH(CpuBackend)<double> backend;
  return backend;
}

}  // namespace flashgat::cpu
#endif
