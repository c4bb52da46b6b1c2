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
#include "cpu/workspace.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

/// Writes the mean of term(row, column, lanes) over each column.
template <class T, class Term>
void mean_down(int64_t rows, int64_t cols, const Term& term, T* means) {
  const int tasks = task_count(rows * (cols + 8));
  const PartialSums<T> sums(Workspace<T>::of_this_thread().column_sums, tasks, cols);
  run_tasks(tasks, [&](int task) HWY_FLATTEN {
    const Range mine = share(rows, task, tasks);
    T* totals = sums.of(task);
    for (int64_t row = mine.begin; row < mine.end; ++row) {
      for_each_vector<T>(cols, [=](int64_t c, auto lanes) {
        lanes.store(lanes.load(totals + c) + term(row, c, lanes), totals + c);
      });
    }
  });
  const T* totals = sums.total();
  for (int64_t c = 0; c < cols; ++c)
    means[c] = totals[c] / static_cast<T>(std::max<int64_t>(rows, 1));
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
  const auto x = [=](int64_t row, int64_t c, auto lanes) { return lanes.load(in.row(row) + c); };
  if (norm == Norm::batch) {
    mean_down(in.rows, in.cols, x, out.row(0));
    const auto square = [=](int64_t row, int64_t c, auto lanes) {
      return squared(x(row, c, lanes) - lanes.load(out.row(0) + c));
    };
    return mean_down(in.rows, in.cols, square, out.row(1));
  }
  // A tile's means before its variances, so that no sum waits for the one before it.
  for_each_dense_tile(in.rows, 2 * in.cols, [=](Range rows) HWY_FLATTEN {
    for (int64_t row = rows.begin; row < rows.end; ++row)
      out.row(0)[row] =
          mean_along<T>(in.cols, [&](int64_t c, auto lanes) { return x(row, c, lanes); });
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      out.row(1)[row] =
          mean_along<T>(in.cols, [&, mean = splat(out.row(0)[row])](int64_t c, auto lanes) {
            return squared(x(row, c, lanes) - mean);
          });
    }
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

  void forward(const MatrixView<T> out) const {
    for_each_dense_tile(out.rows, 2 * out.cols, [&](Range rows) HWY_FLATTEN {
      specialised([=](const Normaliser self) {
        for (int64_t row = rows.begin; row < rows.end; ++row) {
          const Row own = self.row_at(row);
          for_each_vector<T>(out.cols, [&](int64_t c, auto lanes) {
            lanes.store(activate(self.step_.activation,
                                 self.scaled(self.standard(own, c, lanes), c, lanes)),
                        out.row(row) + c);
          });
        }
      });
    });
  }

  void backward(const NormalisationGradients<T> grad) const {
    const int64_t rows = grad.in.rows;
    const int64_t cols = grad.in.cols;
    const int tasks = task_count(rows * (cols + 8));
    const PartialSums<T> sums(Workspace<T>::of_this_thread().column_sums, tasks, 2 * cols);
    run_tasks(tasks, [&](int task) HWY_FLATTEN {
      specialised([grad, mine = share(rows, task, tasks), totals = sums.of(task)](
                      const Normaliser self) { self.backward_along_rows(mine, grad, totals); });
    });
    if (step_.norm == Norm::none) return;
    const T* totals = sums.total();
    std::copy_n(totals, cols, grad.shift.data);
    std::copy_n(totals + cols, cols, grad.scale.data);
    if (step_.norm == Norm::layer) return;

    for_each_row(rows, cols, [*this, grad, cols, share = T(1) / static_cast<T>(rows)](int64_t row) {
      const Row own = row_at(row);
      for_each_vector<T>(cols, [&](int64_t c, auto lanes) {
        const Vec<T> x = standard(own, c, lanes);
        const Vec<T> means =
            (lanes.load(grad.shift.data + c) + x * lanes.load(grad.scale.data + c)) *
            lanes.load(step_.scale + c) * splat(share);
        lanes.store((lanes.load(grad.in.row(row) + c) - means) * lanes.load(inverses_ + c),
                    grad.in.row(row) + c);
      });
    });
  }

 private:
  struct Row {
    const T* values;
    Vec<T> mean;  // for a layer norm, as is the next
    Vec<T> inverse;
  };

  // Calls body with a copy, which cannot alias the stores. For the usual norm the copy's options
  // are constants, so that their tests leave the loops.
  template <class Body>
  HWY_INLINE void specialised(const Body& body) const {
    if (step_.norm != Norm::layer || step_.activation != Activation::relu) return body(*this);
    Normaliser self = *this;
    self.step_.norm = Norm::layer;
    self.step_.activation = Activation::relu;
    body(self);
  }

  // Writes g, adds to the gradients of shift and scale in `totals`, and finishes a layer norm. A
  // row is finished after the next one is begun, which hides the wait for its two means.
  HWY_INLINE void backward_along_rows(Range rows, const NormalisationGradients<T> grad,
                                      T* totals) const {
    const int64_t cols = grad.in.cols;
    std::array<Vec<T>, 2> means = {splat<T>(0), splat<T>(0)};
    for (int64_t row = rows.begin; row <= rows.end; ++row) {
      std::array<Vec<T>, 2> sums = {splat<T>(0), splat<T>(0)};
      const Row own = row < rows.end ? row_at(row) : Row();
      for_each_vector<T>(row < rows.end ? cols : 0, [&](int64_t c, auto lanes) {
        const Vec<T> x = standard(own, c, lanes);
        Vec<T> g = lanes.load(grad.upstream.row(row) + c) *
                   activation_gradient(step_.activation, scaled(x, c, lanes));
        if (step_.norm != Norm::none) {
          lanes.store(lanes.load(totals + c) + g, totals + c);
          lanes.store(hn::MulAdd(g, x, lanes.load(totals + cols + c)), totals + cols + c);
          g *= lanes.load(step_.scale + c);
          sums = {sums[0] + g, hn::MulAdd(g, lanes.keep(x, splat<T>(0)), sums[1])};
        }
        lanes.store(g, grad.in.row(row) + c);
      });
      if (step_.norm != Norm::layer) continue;
      if (row > rows.begin) {
        const Row before = row_at(row - 1);
        T* to = grad.in.row(row - 1);
        for_each_vector<T>(cols, [&](int64_t c, auto lanes) {
          const Vec<T> mean = hn::MulAdd(standard(before, c, lanes), means[1], means[0]);
          lanes.store((lanes.load(to + c) - mean) * before.inverse, to + c);
        });
      }
      unrolled<2>([&](auto i) {
        means[i] = hn::SumOfLanes(Tag<T>(), sums[i]) * splat(T(1) / static_cast<T>(cols));
      });
    }
  }

  HWY_INLINE Row row_at(int64_t row) const {
    const bool by_row = step_.norm == Norm::layer;
    return {step_.in.row(row), splat<T>(by_row ? step_.moments.data[row] : 0),
            splat<T>(by_row ? inverses_[row] : 0)};
  }
  template <class Lanes>
  HWY_INLINE Vec<T> standard(const Row& row, int64_t c, Lanes lanes) const {
    const Vec<T> x = lanes.load(row.values + c);
    if (step_.norm == Norm::none) return x;
    if (step_.norm == Norm::layer) return (x - row.mean) * row.inverse;
    return (x - lanes.load(step_.moments.data + c)) * lanes.load(inverses_ + c);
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
