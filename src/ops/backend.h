#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "core/csr.h"
#include "ops/attention.h"
#include "ops/dropout.h"

namespace flashgat {

enum class Write { overwrite, accumulate };

/// The first `rows` rows of a sparse feature matrix, with dropout still to be applied. With
/// several masks, mask m decides by column m·F + f and feeds the m-th slice of the output.
template <class T>
struct SparseOperand {
  const TwoWayCsr<T>* matrix = nullptr;
  int64_t rows = 0;
  RowDropout mask;
  int masks = 1;
};

/// Sums over the labels that are present.
struct LossTotals {
  double loss = 0;
  int64_t labels = 0;
  int64_t hits = 0;  ///< Rows classified rightly, or true positives.
  int64_t false_positives = 0;
  int64_t false_negatives = 0;

  LossTotals& operator+=(const LossTotals& other) {
    loss += other.loss;
    labels += other.labels;
    hits += other.hits;
    false_positives += other.false_positives;
    false_negatives += other.false_negatives;
    return *this;
  }
};

/// Where to write the gradient of `scale` times the summed loss, if it is wanted.
template <class T>
struct LossGradient {
  MatrixView<T> logits;
  T scale = 1;
};

/// The constants of one Adam step, with the bias corrections folded into the last two.
struct AdamStep {
  double beta1 = 0;
  double beta2 = 0;
  double l2 = 0;
  double step_size = 0;
  double epsilon = 0;
};

template <class T>
struct AdamState {
  std::span<T> weights;
  std::span<const T> gradients;
  std::span<T> means;
  std::span<T> squares;
};

/// All arithmetic on tensors goes through here. A back end keeps no state between calls, may be
/// called from several threads, and trusts its caller to have checked the shapes.
template <class T>
class Backend {
 public:
  virtual ~Backend() = default;
  virtual std::string_view name() const = 0;

  /// c = a·b. Any of the three may be column-major.
  virtual void matmul(ConstView<T> a, ConstView<T> b, MatrixView<T> c, Write write) const = 0;
  /// The non-zeros. Gives up as soon as it finds them to be more than a share of `densest`.
  virtual std::optional<Csr<T>> compress(ConstView<T> dense, double densest) const = 0;
  /// out = dropout(x)·weight
  virtual void sparse_matmul(const SparseOperand<T>& x, ConstView<T> weight,
                             MatrixView<T> out) const = 0;
  /// out = dropout(x)ᵀ·gradient
  virtual void sparse_matmul_transposed(const SparseOperand<T>& x, ConstView<T> gradient,
                                        MatrixView<T> out) const = 0;

  /// `out` may be `in`. A stride of 0 repeats one row of `in`.
  virtual void dropout(ConstView<T> in, const RowDropout& mask, MatrixView<T> out,
                       Write write) const = 0;
  void copy(ConstView<T> in, MatrixView<T> out, Write write) const { dropout(in, {}, out, write); }
  virtual void zero(MatrixView<T> out) const = 0;
  virtual void column_sums(ConstView<T> in, MatrixView<T> out, Write write) const = 0;

  virtual void attend(const Attention<T>& attention, AttentionRecord<T>& record,
                      const AttentionResults<T>& results) const = 0;
  virtual void attend_backward(const AttentionBackward<T>& pass) const = 0;

  /// One class for each row; a negative class is missing.
  virtual LossTotals softmax_loss(ConstView<T> logits, std::span<const int32_t> classes,
                                  const LossGradient<T>& gradient) const = 0;
  /// One 0 or 1 for each logit; NaN is missing. Neither matrix may have gaps between rows.
  virtual LossTotals sigmoid_loss(ConstView<T> logits, ConstView<T> targets,
                                  const LossGradient<T>& gradient) const = 0;

  virtual void adam(const AdamStep& step, const AdamState<T>& state) const = 0;
};

}  // namespace flashgat
