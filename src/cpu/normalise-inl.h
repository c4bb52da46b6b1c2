// Layer and batch norms with their activation.
//
// With g the gradient behind the activation times the scale, and means taken along the normalised
// axis, the input's gradient is (g − mean(g) − x̂·mean(g·x̂)) / deviation.
#if defined(FLASHGAT_CPU_NORMALISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_NORMALISE_INL_H
#undef FLASHGAT_CPU_NORMALISE_INL_H
#else
#define FLASHGAT_CPU_NORMALISE_INL_H
#endif

#include "cpu/partial_sums.h"
#include "cpu/simd-inl.h"
#include "cpu/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// Sums term(row, column, lanes), an array of kCount vectors, over each column. [kCount, cols].
template <class T, size_t kCount, class Term>
Matrix<T> sum_down(int64_t rows, int64_t cols, const Term& term) {
  const int tasks = task_count(rows * (cols + 8));
  Matrix<T> storage;
  const PartialSums<T> sums(storage, tasks, kCount * cols);
  run_tasks(tasks, [&](int task) HWY_FLATTEN {
    const Range mine = share(rows, task, tasks);
    T* totals = sums.of(task);
    for (int64_t row = mine.begin; row < mine.end; ++row) {
      for_each_vector<T>(cols, [=](int64_t c, auto lanes) {
        const std::array<Vec<T>, kCount> terms = term(row, c, lanes);
        unrolled<kCount>([&](auto i) {
          lanes.store(lanes.load(totals + i * cols + c) + terms[i], totals + i * cols + c);
        });
      });
    }
  });
  return Matrix<T>({sums.total(), kCount, cols});
}

template <class T, class Term>
HWY_INLINE T mean_along(int64_t cols, const Term& term) {
  Vec<T> sum = splat<T>(0);
  for_each_vector<T>(
      cols, [&](int64_t c, auto lanes) { sum += lanes.keep(term(c, lanes), splat<T>(0)); });
  return sum_lanes<T>(sum) / static_cast<T>(cols);
}

template <class Body>
void for_each_row(int64_t rows, int64_t cols, const Body& body) {
  for_each_dense_tile(rows, 2 * cols, [&](Range range) HWY_FLATTEN {
    const Body copy = body;  // which cannot alias the stores
    for (int64_t row = range.begin; row < range.end; ++row) copy(row);
  });
}

template <class T>
void find_moments(Norm norm, ConstView<T> in, MatrixView<T> out) {
  const auto squared = [](Vec<T> x) { return x * x; };
  if (norm == Norm::layer) {
    return for_each_row(in.rows, in.cols, [=](int64_t row) {
      const auto x = [&](int64_t c, auto lanes) { return lanes.load(in.row(row) + c); };
      const T mean = out.row(0)[row] = mean_along<T>(in.cols, x);
      out.row(1)[row] = mean_along<T>(
          in.cols, [&](int64_t c, auto lanes) { return squared(x(c, lanes) - splat(mean)); });
    });
  }
  const auto average = [&](T* to, const auto& term) {
    const Matrix<T> sums = sum_down<T, 1>(in.rows, in.cols, term);
    for (int64_t c = 0; c < in.cols; ++c)
      to[c] = sums(0, c) / static_cast<T>(std::max<int64_t>(in.rows, 1));
  };
  average(out.row(0), [=](int64_t row, int64_t c, auto lanes) {
    return std::array{lanes.load(in.row(row) + c)};
  });
  average(out.row(1), [=](int64_t row, int64_t c, auto lanes) {
    return std::array{squared(lanes.load(in.row(row) + c) - lanes.load(out.row(0) + c))};
  });
}

template <class T>
class Normaliser {
 public:
  /// `inverses` is room for the inverse deviations.
  Normaliser(const Normalisation<T>& step, Matrix<T>& inverses)
      : step_(step), inverses_(inverses.resize(1, step.moments.cols).data) {
    for_each_vector<T>(inverses.cols(), [&](int64_t i, auto lanes) {
      lanes.store(inverse_deviation(lanes.load(step.moments.row(1) + i)), inverses.row(0) + i);
    });
  }

  void forward(MatrixView<T> out) const {
    for_each_row(out.rows, out.cols, [*this, out](int64_t row) {
      for_each_vector<T>(out.cols, [&](int64_t c, auto lanes) {
        lanes.store(activate(step_.activation, scaled(standard(row, c, lanes), c, lanes)),
                    out.row(row) + c);
      });
    });
  }

  void backward(const NormalisationGradients<T> grad) const {
    const int64_t rows = grad.in.rows;
    const int64_t cols = grad.in.cols;
    const Matrix<T> sums =
        sum_down<T, 2>(rows, cols, [*this, grad](int64_t row, int64_t c, auto lanes) {
          const Vec<T> x = standard(row, c, lanes);
          const Vec<T> g = lanes.load(grad.upstream.row(row) + c) *
                           activation_gradient(step_.activation, scaled(x, c, lanes));
          lanes.store(step_.norm == Norm::none ? g : g * lanes.load(step_.scale + c),
                      grad.in.row(row) + c);
          return std::array{g, g * x};
        });
    if (step_.norm == Norm::none) return;
    std::copy_n(sums.row(0), cols, grad.shift.data);
    std::copy_n(sums.row(1), cols, grad.scale.data);

    for_each_row(rows, cols, [*this, grad, cols, share = T(1) / static_cast<T>(rows)](int64_t row) {
      const auto g = [&](int64_t c, auto lanes) { return lanes.load(grad.in.row(row) + c); };
      const auto gx = [&](int64_t c, auto lanes) { return g(c, lanes) * standard(row, c, lanes); };
      const bool by_row = step_.norm == Norm::layer;
      const T mean_g = by_row ? mean_along<T>(cols, g) : 0;
      const T mean_gx = by_row ? mean_along<T>(cols, gx) : 0;
      for_each_vector<T>(cols, [&](int64_t c, auto lanes) {
        const Vec<T> x = standard(row, c, lanes);
        const Vec<T> means =
            by_row ? splat(mean_g) + x * splat(mean_gx)
                   : (lanes.load(grad.shift.data + c) + x * lanes.load(grad.scale.data + c)) *
                         lanes.load(step_.scale + c) * splat(share);
        lanes.store((g(c, lanes) - means) * along(inverses_, row, c, lanes), grad.in.row(row) + c);
      });
    });
  }

 private:
  template <class Lanes>
  HWY_INLINE Vec<T> along(const T* moment, int64_t row, int64_t c, Lanes lanes) const {
    return step_.norm == Norm::layer ? splat(moment[row]) : lanes.load(moment + c);
  }
  template <class Lanes>
  HWY_INLINE Vec<T> standard(int64_t row, int64_t c, Lanes lanes) const {
    const Vec<T> x = lanes.load(step_.in.row(row) + c);
    if (step_.norm == Norm::none) return x;
    return (x - along(step_.moments.data, row, c, lanes)) * along(inverses_, row, c, lanes);
  }
  template <class Lanes>
  HWY_INLINE Vec<T> scaled(Vec<T> x, int64_t c, Lanes lanes) const {
    if (step_.norm == Norm::none) return x;
    return hn::MulAdd(x, lanes.load(step_.scale + c), lanes.load(step_.shift + c));
  }

  Normalisation<T> step_;
  const T* inverses_;
};

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
