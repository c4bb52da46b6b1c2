#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <string_view>

#include "core/csr.h"
#include "ops/attention.h"
#include "ops/dropout.h"
#include "ops/memory.h"
#include "ops/normalisation.h"
#include "ops/readout.h"
#include "ops/scalars.h"

namespace flashgat {

/// The first `rows` rows of a sparse feature matrix, with dropout still to be applied. With
/// several masks, mask m decides by column m·F + f and feeds the m-th slice of the output.
struct SparseOperand {
  const PlacedCsr* matrix = nullptr;
  int64_t rows = 0;
  RowDropout mask;
  int masks = 1;
};

/// Where to write the gradient of `scale` times the summed loss, if it is wanted.
template <class T>
struct LossGradient {
  MatrixView<T> logits;
  T scale = 1;
  const T* class_weights = nullptr;  ///< Optional; they weigh the gradient of a softmax loss.
};

/// Where to write a loss's totals, in the back end's memory.
struct LossOutput {
  LossTotals* totals = nullptr;
  Write write = Write::overwrite;
};

template <class T>
struct AdamState {
  int64_t size;
  T* weights;
  const T* gradients;
  T* means;
  T* squares;
};

/// All arithmetic on tensors goes through here. Every view is of the back end's own memory, and
/// the caller has checked the shapes. Calls take effect in order, but may return before they do.
template <class T>
class Backend : public Memory {
 public:
  virtual std::string_view name() const = 0;

  /// Threads that share a back end each keep this while they use it. On the CPU it locks nothing.
  virtual std::unique_lock<std::recursive_mutex> hold() const = 0;
  /// Runs `work`. If the next call makes the same steps on the same arrays, it may be cheaper.
  virtual void repeat(TaskRef work) const = 0;

  virtual std::shared_ptr<const PlacedBlock> place(std::shared_ptr<const Block> block) const = 0;
  virtual std::shared_ptr<const PlacedCsr> place(
      std::shared_ptr<const TwoWayCsr<T>> matrix) const = 0;

  /// c = a·b. Any of the three may be column-major.
  virtual void matmul(ConstView<T> a, ConstView<T> b, MatrixView<T> c, Write write) const = 0;
  /// out = dropout(x)·weight
  virtual void sparse_matmul(const SparseOperand& x, ConstView<T> weight,
                             MatrixView<T> out) const = 0;
  /// out = dropout(x)ᵀ·gradient
  virtual void sparse_matmul_transposed(const SparseOperand& x, ConstView<T> gradient,
                                        MatrixView<T> out) const = 0;

  /// `out` may be `in`. A stride of 0 repeats one row of `in`.
  virtual void dropout(ConstView<T> in, const RowDropout& mask, MatrixView<T> out,
                       Write write) const = 0;
  void copy(ConstView<T> in, MatrixView<T> out, Write write) const { dropout(in, {}, out, write); }
  /// A copy in which either side may be column-major.
  virtual void rearrange(ConstView<T> in, MatrixView<T> out) const = 0;
  virtual void zero(MatrixView<T> out) const = 0;
  virtual void column_sums(ConstView<T> in, T scale, MatrixView<T> out, Write write) const = 0;

  virtual void attend(const Attention<T>& attention, AttentionRecord<T>& record,
                      const AttentionResults<T>& results) const = 0;
  virtual void attend_backward(const AttentionBackward<T>& pass) const = 0;

  /// Fills [2, rows] or [2, columns] with the means and variances that `norm` works from.
  virtual void moments(Norm norm, ConstView<T> in, MatrixView<T> out) const = 0;
  virtual void normalise(const Normalisation<T>& step, MatrixView<T> out) const = 0;
  /// The moments must be the input's own.
  virtual void normalise_backward(const Normalisation<T>& step,
                                  const NormalisationGradients<T>& gradients) const = 0;

  virtual void pool(const Pool<T>& step, MatrixView<T> out) const = 0;
  virtual void pool_backward(const Pool<T>& step, const PoolGradients<T>& gradients) const = 0;
  /// Writes the scores by edge id.
  virtual void pair_products(const PairProducts<T>& step, T* scores) const = 0;
  virtual void pair_products_backward(const PairProducts<T>& step,
                                      const PairGradients<T>& gradients) const = 0;

  /// One class for each row; a negative class is missing.
  virtual void softmax_loss(ConstView<T> logits, std::span<const int32_t> classes,
                            const LossGradient<T>& gradient, LossOutput out) const = 0;
  /// One 0 or 1 for each logit; NaN is missing. Neither matrix may have gaps between rows.
  virtual void sigmoid_loss(ConstView<T> logits, ConstView<T> targets,
                            const LossGradient<T>& gradient, LossOutput out) const = 0;
  /// The same for any numbers.
  virtual void squared_loss(ConstView<T> values, ConstView<T> targets,
                            const LossGradient<T>& gradient, LossOutput out) const = 0;
  /// For two classes, scored by one logit or by the second less the first: adds `weight` times the
  /// ordered pairs, from which ROC AUC follows, to the totals.
  virtual void order_pairs(ConstView<T> logits, std::span<const int32_t> classes, double weight,
                           LossTotals* totals) const = 0;

  virtual void adam(const AdamStep& step, const AdamState<T>& state) const = 0;
};

/// A back end that computes on the host's own arrays, as each call is made.
template <class T>
class HostBackend : public Backend<T> {
 public:
  /// The non-zeros. Gives up as soon as it finds them to be more than a share of `densest`.
  virtual std::optional<Csr<T>> compress(ConstView<T> dense, double densest) const = 0;

  bool is_host() const final { return true; }
  std::shared_ptr<void> allocate(size_t bytes) const final { return allocate_on_host(bytes); }
  void upload(const void* host, void* to, size_t bytes) const final { download(host, to, bytes); }
  void download(const void* from, void* host, size_t bytes) const final {
    std::copy_n(static_cast<const char*>(from), bytes, static_cast<char*>(host));
  }

  std::unique_lock<std::recursive_mutex> hold() const final { return {}; }
  void repeat(TaskRef work) const final { work(0); }

  std::shared_ptr<const PlacedBlock> place(std::shared_ptr<const Block> block) const final {
    return block;
  }
  std::shared_ptr<const PlacedCsr> place(std::shared_ptr<const TwoWayCsr<T>> matrix) const final {
    return matrix;
  }
};

}  // namespace flashgat
