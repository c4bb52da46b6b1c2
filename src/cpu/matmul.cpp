#include "cpu/matmul.h"

#include <dnnl.h>

#include "core/check.h"
#include "core/parallel.h"

namespace flashgat::cpu {
namespace {

template <class T>
void plain_matmul(ConstView<T> a, ConstView<T> b, MatrixView<T> c, Write write) {
  const int tasks = task_count(c.size() * a.cols);
  parallel_for(tasks, [&](int task) {
    const Range rows = share(c.rows, task, tasks);
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      for (int64_t j = 0; j < c.cols; ++j) {
        T sum = write == Write::accumulate ? c(i, j) : 0;
        for (int64_t k = 0; k < a.cols; ++k) sum += a(i, k) * b(k, j);
        c(i, j) = sum;
      }
    }
  });
}

}  // namespace

void matmul(ConstView<float> a, ConstView<float> b, MatrixView<float> c, Write write) {
  if (a.size() == 0 || b.size() == 0) return plain_matmul(a, b, c, write);
  if (c.column_major) return matmul(b.transposed(), a.transposed(), c.transposed(), write);

  constexpr int64_t kProductsPerCycle = 16;
  const OpenMpThreads team(task_count(c.size() * a.cols / kProductsPerCycle) > 1 ? threads() : 1);
  const dnnl_status_t status = dnnl_sgemm(
      a.column_major ? 'T' : 'N', b.column_major ? 'T' : 'N', c.rows, c.cols, a.cols, 1, a.data,
      a.stride, b.data, b.stride, write == Write::accumulate ? 1 : 0, c.data, c.stride);
  if (status == dnnl_out_of_memory) throw std::bad_alloc();
  require(status == dnnl_success, "matmul: oneDNN refused [{}, {}]·[{}, {}] with status {}", a.rows,
          a.cols, b.rows, b.cols, static_cast<int>(status));
}

void matmul(ConstView<double> a, ConstView<double> b, MatrixView<double> c, Write write) {
  plain_matmul(a, b, c, write);
}

}  // namespace flashgat::cpu
