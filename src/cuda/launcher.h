#pragma once

#include "cuda/device_csr.h"
#include "cuda/plan.h"

namespace flashgat::cuda {

/// Calls body(layout) with the type that `kind` names.
template <class Body>
void with_layout(LayoutKind kind, const Body& body) {
  if (kind == LayoutKind::lean) return body(Lean());
  if (kind == LayoutKind::packed) return body(Packed());
  body(Loose());
}

/// Working arrays that last for one call of the back end, and keep their memory for the next.
struct Workspace {
  Array<std::byte> partials;
  Array<float> grad_senders;       ///< [S, H] for GAT, [S, H·C] for GATv2
  Array<float> grad_edge_weights;  ///< [E, H]
  Array<float> ends;               ///< EdgeEnds
  Array<float> projected_edges;
  Array<float> norm_terms;
  Array<float> row_sums;
};

/// The steps that operations are made of, each planned and then launched.
class Launcher {
 public:
  explicit Launcher(std::unique_ptr<Driver> driver)
      : queue_(std::make_shared<Queue>(std::move(driver))) {}

  const Queue& queue() const { return *queue_; }
  Workspace& workspace() { return workspace_; }

  /// Room for partial results, valid until it is next asked for.
  template <class T>
  T* partials(int64_t count) {
    return reinterpret_cast<T*>(workspace_.partials.resize(*queue_, count, sizeof(T)).data);
  }

  /// For a kernel whose last fields are its teams' shape and its tasks.
  template <class Kernel>
  void run_teams(const Kernel& kernel) const {
    queue_->launch(kernel, team_threads(kernel.tasks, kernel.shape));
  }

  /// Over the first `rows` rows.
  template <class Work>
  void sweep(const typename Work::Arguments& arguments, const SparseRows& matrix, int64_t rows,
             const TeamShape& shape) {
    if (rows == 0) return;
    const SweepPlan plan = plan_sweep(matrix.sizes().entries, matrix.sizes().longest_row, shape);
    auto* states =
        partials<typename Work::State>((plan.chunks + plan.bundles) * shape.threads_per_row());
    for (const auto& [stage, tasks] : {std::pair(Stage::chunks, plan.chunks),
                                       {Stage::bundles, plan.bundles},
                                       {Stage::rows, rows}}) {
      run_teams(Sweep<Work>{arguments, matrix.view(), shape, plan, states, stage, tasks});
    }
  }

  void matmul(ConstView<float> a, ConstView<float> b, MatrixView<float> c, Write write) const;
  void drop(ConstView<float> in, const RowDropout& mask, MatrixView<float> out, Write write) const;
  void zero(MatrixView<float> out) const;
  /// At most SumColumns::kMostSums. Those without an output are left out.
  void sum_columns(std::initializer_list<ColumnSum> sums);

 private:
  std::shared_ptr<const Queue> queue_;
  Workspace workspace_;
};

}  // namespace flashgat::cuda
