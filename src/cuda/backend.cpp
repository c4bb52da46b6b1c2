#include "cuda/backend.h"

#include "cuda/attention.h"
#include "cuda/device_block.h"
#include "cuda/normalise.h"

namespace flashgat::cuda {
namespace {

class CudaBackend final : public GpuBackend {
 public:
  explicit CudaBackend(std::unique_ptr<Driver> driver) : gpu_(std::move(driver)) {}

  std::string_view name() const override { return "cuda"; }

  bool is_host() const override { return false; }
  std::shared_ptr<void> allocate(size_t bytes) const override { return queue().allocate(bytes); }
  void upload(const void* host, void* to, size_t bytes) const override {
    queue().upload(host, to, bytes);
  }
  void download(const void* from, void* host, size_t bytes) const override {
    queue().download(from, host, bytes);
  }

  std::unique_lock<std::recursive_mutex> hold() const override { return std::unique_lock(turn_); }
  void repeat(TaskRef work) const override { queue().repeat(work); }
  void release_workspace() const override { gpu_.workspace() = {}; }

  std::shared_ptr<const PlacedBlock> place(std::shared_ptr<const Block> block) const override {
    return std::make_shared<DeviceBlock>(queue(), *block);
  }
  std::shared_ptr<const PlacedCsr> place(
      std::shared_ptr<const TwoWayCsr<float>> matrix) const override {
    return std::make_shared<DeviceCsr>(queue(), matrix->by_row());
  }
  std::shared_ptr<const PlacedBlock> build(const EdgeColumns& edges) const override {
    return std::make_shared<DeviceBlock>(queue(), edges);
  }
  void confirm(const PlacedBlock& block, const EdgeColumns& edges) const override {
    static_cast<const DeviceBlock&>(block).confirm(edges);
  }

  void matmul(ConstView<float> a, ConstView<float> b, MatrixView<float> c,
              Write write) const override {
    gpu_.matmul(a, b, c, write);
  }
  void sparse_matmul(const SparseOperand& x, ConstView<float> weight,
                     MatrixView<float> out) const override {
    sparse_product(x, /*transposed=*/false, weight, out);
  }
  void sparse_matmul_transposed(const SparseOperand& x, ConstView<float> gradient,
                                MatrixView<float> out) const override {
    if (x.rows == 0) return zero(out);
    sparse_product(x, /*transposed=*/true, gradient, out);
  }

  void dropout(ConstView<float> in, const RowDropout& mask, MatrixView<float> out,
               Write write) const override {
    gpu_.drop(in, mask, out, write);
  }
  void rearrange(ConstView<float> in, MatrixView<float> out) const override {
    queue().for_each(in.size(), Rearrange{in, out});
  }
  void zero(MatrixView<float> out) const override { gpu_.zero(out); }
  void column_sums(ConstView<float> in, float scale, MatrixView<float> out,
                   Write write) const override {
    gpu_.sum_columns({{.in = in, .out = out.data, .write = write, .scale = scale}});
  }

  void attend(const Attention<float>& attention, AttentionRecord<float>& record,
              const AttentionResults<float>& results) const override {
    cuda::attend(gpu_, attention, record, results);
  }
  void attend_backward(const AttentionBackward<float>& pass) const override {
    cuda::attend_backward(gpu_, pass);
  }

  void moments(Norm norm, ConstView<float> in, MatrixView<float> out) const override {
    find_moments(gpu_, norm, in, out);
  }
  void normalise(const Normalisation<float>& step, MatrixView<float> out) const override {
    cuda::normalise(gpu_, step, out);
  }
  void normalise_backward(const Normalisation<float>& step,
                          const NormalisationGradients<float>& gradients) const override {
    cuda::normalise_backward(gpu_, step, gradients);
  }

  void pool(const Pool<float>& step, MatrixView<float> out) const override {
    queue().for_each(out.size(),
                     PoolGraphs{on_device(step.members).by_receiver().view(), step, out});
  }
  void pool_backward(const Pool<float>& step,
                     const PoolGradients<float>& gradients) const override {
    queue().for_each(gradients.pooled.size(),
                     PoolGraphs{on_device(step.members).by_receiver().view(), step, {}, gradients});
  }
  void pair_products(const PairProducts<float>& step, float* scores) const override {
    const int64_t count = step.pairs->edge_count();
    queue().launch(MultiplyPairs{on_device(step.pairs).by_receiver().view(), count, step, scores},
                   count << MultiplyPairs::kLanesLog2);
  }
  void pair_products_backward(const PairProducts<float>& step,
                              const PairGradients<float>& gradients) const override {
    const DeviceBlock& pairs = on_device(step.pairs);
    const ConstView<float> nodes = step.nodes;
    const MatrixView<float> sent =
        gpu_.workspace().grad_senders.resize(queue(), nodes.rows, nodes.cols);
    const auto gather = [&](const SparseRows& partners, MatrixView<float> out) {
      gather_rows(nodes, partners, out,
                  {.columns = static_cast<int32_t>(nodes.rows), .values = gradients.upstream}, 1);
    };
    gather(pairs.by_receiver(), gradients.nodes);
    gather(pairs.by_sender(), sent);
    copy(sent, gradients.nodes, Write::accumulate);
    gpu_.sum_columns({{{gradients.upstream, pairs.edge_count(), 1}, gradients.bias}});
  }

  void softmax_loss(ConstView<float> logits, std::span<const int32_t> classes,
                    const LossGradient<float>& gradient, LossOutput out) const override {
    const int lanes_log2 =
        plan_rows(1, static_cast<int>(logits.cols), false, false).shape.lanes_log2;
    total_loss(SoftmaxLosses{{logits, gradient.logits, gradient.scale},
                             classes.data(),
                             gradient.class_weights,
                             lanes_log2},
               logits.rows << lanes_log2, out);
  }
  void sigmoid_loss(ConstView<float> logits, ConstView<float> targets,
                    const LossGradient<float>& gradient, LossOutput out) const override {
    total_loss(ElementLosses{{logits, gradient.logits, gradient.scale}, targets.data, false},
               logits.size(), out);
  }
  void squared_loss(ConstView<float> values, ConstView<float> targets,
                    const LossGradient<float>& gradient, LossOutput out) const override {
    total_loss(ElementLosses{{values, gradient.logits, gradient.scale}, targets.data, true},
               values.size(), out);
  }
  void order_pairs(ConstView<float> logits, std::span<const int32_t> classes, double weight,
                   LossTotals* totals) const override {
    Array<uint32_t> keys;
    Array<uint64_t> values;
    keys.resize(queue(), 2, logits.rows);
    values.resize(queue(), 2, logits.rows);
    queue().for_each(logits.rows, KeyNegatives{logits, classes.data(), keys.row(0), values.row(0)});
    queue().driver().run(Sort{keys.row(0), values.row(0), keys.row(1), values.row(1),
                              static_cast<int32_t>(logits.rows), 32});
    total_loss(OrderedPairs{{logits}, classes.data(), keys.row(1), weight}, logits.rows,
               {totals, Write::accumulate});
  }

  void adam(const AdamStep& step, const AdamState<float>& state) const override {
    queue().for_each(state.size, UpdateWeights{step, state.weights, state.gradients, state.means,
                                               state.squares});
  }

 private:
  const Queue& queue() const { return gpu_.queue(); }
  static const DeviceBlock& on_device(const PlacedBlock* block) {
    return static_cast<const DeviceBlock&>(*block);
  }

  void sparse_product(const SparseOperand& x, bool transposed, ConstView<float> dense,
                      MatrixView<float> out) const {
    const auto& matrix = static_cast<const DeviceCsr&>(*x.matrix);
    gather_rows(dense, transposed ? matrix.by_column() : matrix.by_row(), out,
                {.mask = Mask::of(x.mask.dropout, x.mask.ids),
                 .features = static_cast<uint32_t>(matrix.cols()),
                 .transposed = transposed,
                 .columns = static_cast<int32_t>(dense.rows)},
                x.mask.dropout.active() ? x.masks : 1);
  }

  void gather_rows(ConstView<float> dense, const SparseRows& rows, MatrixView<float> out,
                   SparseProductArguments arguments, int heads) const {
    arguments.dense = dense;
    arguments.out = out;
    const RowPlan plan =
        plan_rows(heads, static_cast<int>(out.cols / heads), aligned({dense, out}), true);
    with_layout(plan.layout, [&]<class L>(L) {
      gpu_.sweep<SparseProduct<L>>(arguments, rows, out.rows, plan.shape);
    });
  }

  // `threads` is as many as the kernel could use.
  template <class Kernel>
  void total_loss(Kernel kernel, int64_t threads, LossOutput out) const {
    constexpr int64_t kMostWarps = 4096;
    LossArguments& args = kernel.args;
    args.warps = std::min((threads + kWarp - 1) / kWarp, kMostWarps);
    args.of_warps = gpu_.partials<LossTotals>(args.warps);
    queue().launch(kernel, args.warps * kWarp);
    queue().launch(TotalLosses{args.of_warps, args.warps, out.totals, out.write}, kWarp);
  }

  mutable Launcher gpu_;
  mutable std::recursive_mutex turn_;
};

}  // namespace

std::shared_ptr<const GpuBackend> make_backend(std::unique_ptr<Driver> driver) {
  return std::make_shared<CudaBackend>(std::move(driver));
}

}  // namespace flashgat::cuda
