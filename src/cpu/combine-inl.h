// What follows the weighted sum: residual, bias, the mean over heads and the activation.
#if defined(FLASHGAT_CPU_COMBINE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_COMBINE_INL_H
#undef FLASHGAT_CPU_COMBINE_INL_H
#else
#define FLASHGAT_CPU_COMBINE_INL_H
#endif

#include "cpu/simd-inl.h"
#include "cpu/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// A row of sums is seen as `groups` groups of `width` columns, which are averaged: the heads if
/// they are averaged, else one group. An operand only one group wide counts for each group.
template <class T>
class Combine {
 public:
  explicit Combine(const Attention<T>& attention)
      : residual_(attention.residual),
        bias_(attention.bias.data),
        groups_(attention.average_heads ? attention.heads : 1),
        width_(attention.row_width() / groups_),
        residual_step_(attention.residual.cols > width_ ? width_ : 0),
        bias_step_(attention.bias.cols > width_ ? width_ : 0),
        activation_(attention.activation) {}

  /// If so, the gradient of the sum is the gradient of the output.
  bool only_adds() const { return groups_ == 1 && activation_ == Activation::none; }

  /// `sums` holds the tile's rows alone.
  HWY_NOINLINE HWY_FLATTEN void forward(const Tile tile, const ConstView<T> sums,
                                        const MatrixView<T> output) const {
    specialised([=](const Combine self) {
      for (int64_t row = 0; row < tile.rows; ++row) {
        const T* sum = sums.row(row);
        const T* residual = self.residual_.row(tile.first_row + row);
        T* out = output.row(tile.first_row + row);
        for_each_vector<T>(self.width_, [&](int64_t c, auto lanes) {
          lanes.store(activate(self.activation_, self.before_activation(sum, residual, c, lanes)),
                      out + c);
        });
      }
    });
  }

  struct Gradients {
    ConstView<T> output;
    MatrixView<T> sum;       ///< Optional.
    MatrixView<T> residual;  ///< Optional.
    T* bias;                 ///< Added to. Optional.
  };

  HWY_NOINLINE HWY_FLATTEN void backward(const Tile tile, const ConstView<T> sums,
                                         const Gradients grad) const {
    if (only_adds() && !grad.residual) return add_up(tile.of(grad.output), grad.bias);
    specialised([=](const Combine self) {
      for (int64_t row = tile.first_row; row < tile.first_row + tile.rows; ++row) {
        for_each_vector<T>(self.width_, [&](int64_t c, auto lanes) {
          Vec<T> g = lanes.load(grad.output.row(row) + c);
          if (self.activation_ != Activation::none) {
            const Vec<T> x =
                self.before_activation(sums.row(row), self.residual_.row(row), c, lanes);
            g *= activation_gradient(self.activation_, x);
          }
          const auto write = [&](T* to, Vec<T> value) { lanes.store(value, to + c); };
          const auto add = [&](T* to, Vec<T> value) { write(to, lanes.load(to + c) + value); };
          if (grad.sum) self.share_out(g, grad.sum.row(row), self.width_, write);
          if (grad.residual) self.share_out(g, grad.residual.row(row), self.residual_step_, write);
          if (grad.bias != nullptr) self.share_out(g, grad.bias, self.bias_step_, add);
        });
      }
    });
  }

 private:
  HWY_INLINE static void add_up(const ConstView<T> rows, T* totals) {
    for_each_vector<T>(totals != nullptr ? rows.cols : 0, [=](int64_t c, auto lanes) {
      Vec<T> sum = lanes.load(totals + c);
      for (int64_t row = 0; row < rows.rows; ++row) sum += lanes.load(rows.row(row) + c);
      lanes.store(sum, totals + c);
    });
  }

  // Calls body with a copy, which cannot alias the stores. For the usual layers the copy's options
  // are constants, so that their tests leave the loops.
  template <class Body>
  HWY_INLINE void specialised(const Body& body) const {
    const auto usual = [&](Activation activation, ConstView<T> residual) {
      Combine self = *this;
      self.groups_ = 1;
      self.residual_ = residual;
      self.activation_ = activation;
      body(self);
    };
    if (groups_ == 1 && bias_ != nullptr) {
      if (!residual_ && activation_ == Activation::elu) return usual(Activation::elu, {});
      if (!residual_ && activation_ == Activation::none) return usual(Activation::none, {});
      if (activation_ == Activation::none) return usual(Activation::none, residual_);
    }
    body(*this);
  }

  template <class Lanes>
  HWY_INLINE Vec<T> before_activation(const T* sum, const T* residual, int64_t c,
                                      Lanes lanes) const {
    const auto group = [&](int64_t g) {
      Vec<T> value = lanes.load(sum + g * width_ + c);
      if (residual != nullptr) value += lanes.load(residual + g * residual_step_ + c);
      if (bias_ != nullptr) value += lanes.load(bias_ + g * bias_step_ + c);
      return value;
    };
    Vec<T> total = group(0);
    if (groups_ == 1) return total;
    for (int64_t g = 1; g < groups_; ++g) total += group(g);
    return total * splat(T(1) / groups_);
  }

  template <class Emit>
  HWY_INLINE void share_out(Vec<T> gradient, T* to, int64_t step, const Emit& emit) const {
    if (groups_ == 1 || step == 0) return emit(to, gradient);
    for (int64_t g = 0; g < groups_; ++g) emit(to + g * step, gradient * splat(T(1) / groups_));
  }

  ConstView<T> residual_;
  const T* bias_;
  int64_t groups_;
  int64_t width_;
  int64_t residual_step_;
  int64_t bias_step_;
  Activation activation_;
};

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
