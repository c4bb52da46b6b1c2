// How work is cut for the GPU. These are functions of sizes alone, so the order of every sum is
// too.
#pragma once

#include "cuda/driver.h"
#include "cuda/kernels/dense.h"
#include "cuda/kernels/sweep.h"

namespace flashgat::cuda {

enum class LayoutKind { lean, packed, loose };

struct RowPlan {
  LayoutKind layout;
  TeamShape shape;
};

/// Whether each row of each view starts at a multiple of 16 bytes.
bool aligned(std::initializer_list<ConstView<float>> views);

/// `plain` says that no option needs a general layout.
RowPlan plan_rows(int heads, int width, bool aligned, bool plain);

/// `longest_row` may be an upper bound.
SweepPlan plan_sweep(int64_t entries, int64_t longest_row, const TeamShape& shape);

/// The threads of a kernel with teams for each of `tasks`.
int64_t team_threads(int64_t tasks, const TeamShape& shape);

/// One step of a column sum, but for its end_thread. Several slices need a second step.
SumColumns::Part plan_column_sum(const ColumnSum& sum);
int64_t threads_of(const SumColumns::Part& part);

/// c = a·b for views of either order, none of them empty.
Product plan_product(ConstView<float> a, ConstView<float> b, MatrixView<float> c, Write write);

}  // namespace flashgat::cuda
