#include "floor.h"

#include <array>

#include "core/parallel.h"
#include "device/device.h"
#include "graph/block.h"

namespace flashgat::bench {
namespace {

constexpr int64_t kColumns = 64;
constexpr int64_t kEntriesAhead = 16;

// Independent of the library's kernels, so that it cannot share their faults.
#if defined(__x86_64__)
__attribute__((target_clones("avx512f", "avx2", "default")))
#endif
void add_neighbours(const Adjacency& edges, Range rows, ConstView<float> in, MatrixView<float> out) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    for (int64_t first = 0; first < in.cols; first += kColumns) {
      std::array<float, kColumns> sum = {};
      for (int64_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at) {
        const float* later =
            in.row(edges.indices[std::min(at + kEntriesAhead, edges.entries() - 1)]);
        for (int64_t c = 0; c < kColumns; c += 16) __builtin_prefetch(later + first + c);
        const float* from = in.row(edges.indices[at]) + first;
        for (int64_t c = 0; c < kColumns; ++c) sum[c] += from[c];
      }
      std::ranges::copy(sum, out.row(row) + first);
    }
  }
}

void sweep(const Adjacency& edges, ConstView<float> in, MatrixView<float> out) {
  const int tasks = task_count(edges.entries() * in.cols / 8);
  parallel_for(tasks,
               [&](int task) { add_neighbours(edges, share(edges.rows(), task, tasks), in, out); });
}

}  // namespace

Floor::Floor(Graph graph, ConstView<float> features, int64_t width)
    : graph_(std::move(graph)),
      features_(features),
      weight_(features.cols, width, 0.01F),
      projected_(features.rows, width),
      sums_(features.rows, width),
      grad_projected_(features.rows, width),
      grad_weight_(features.cols, width),
      grad_features_(features.rows, features.cols) {
  require(width % kColumns == 0, "the floor needs a width that is a multiple of {}", kColumns);
}

void Floor::run() {
  const Backend<float>& backend = cpu_backend<float>();
  backend.matmul(features_, weight_, projected_.view(), Write::overwrite);
  sweep(graph_.block()->by_receiver(), projected_, sums_.view());
  sweep(graph_.block()->by_sender(), sums_, grad_projected_.view());
  backend.matmul(features_.transposed(), grad_projected_, grad_weight_.view(), Write::overwrite);
  backend.matmul(grad_projected_, weight_.view().transposed(), grad_features_.view(),
                 Write::overwrite);
}

}  // namespace flashgat::bench
