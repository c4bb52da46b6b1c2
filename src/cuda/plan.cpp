#include "cuda/plan.h"

#include <bit>

#include "core/check.h"

namespace flashgat::cuda {
namespace {

int64_t pieces(int64_t count, int64_t size) { return (count + size - 1) / size; }
int log2_above(int64_t count) {
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(std::max<int64_t>(count, 1) - 1)));
}

template <class L>
TeamShape shape_for(int heads, int width) {
  const int lanes_log2 = std::min(log2_above(pieces(width, L::kFloats)), kWarpLog2);
  return {heads, width, lanes_log2, static_cast<int>(pieces(width, L::kFloats << lanes_log2))};
}

}  // namespace

bool aligned(std::initializer_list<ConstView<float>> views) {
  return std::ranges::all_of(views, [](ConstView<float> view) {
    return reinterpret_cast<uintptr_t>(view.data) % 16 == 0 && view.stride % 4 == 0;
  });
}

RowPlan plan_rows(int heads, int width, bool aligned, bool plain) {
  if (!aligned || width % 4 != 0) return {LayoutKind::loose, shape_for<Loose>(heads, width)};
  const TeamShape lean = shape_for<Lean>(heads, width);
  if (plain && lean.tiles == 1) return {LayoutKind::lean, lean};
  return {LayoutKind::packed, shape_for<Packed>(heads, width)};
}

SweepPlan plan_sweep(int64_t entries, int64_t longest_row, const TeamShape& shape) {
  // Chunks grow with the matrix: there are enough to fill a card a few times over, and no more, so
  // their partial sums take bounded memory.
  constexpr int64_t kMostChunkThreads = 1 << 20;
  constexpr int kLongestChunkLog2 = kNeverWhole - kBundleLog2 - 1;
  const int chunk_log2 =
      std::clamp(log2_above(pieces(entries * shape.threads_per_row(), kMostChunkThreads)),
                 kOwnerStepLog2, kLongestChunkLog2);

  // A stage is worth its launch only if some row is a good deal longer than its pieces.
  SweepPlan plan;
  if (longest_row >> chunk_log2 < 2) return plan;
  plan.chunk_log2 = chunk_log2;
  plan.chunks = entries >> chunk_log2;
  if (longest_row >> chunk_log2 >> kBundleLog2 < 2) return plan;
  plan.bundle_log2 = kBundleLog2;
  plan.bundles = plan.chunks >> kBundleLog2;
  return plan;
}

int64_t team_threads(int64_t tasks, const TeamShape& shape) {
  constexpr int64_t kMostTeams = (int64_t{1} << 32) - kBlockThreads;
  require(tasks * shape.heads * shape.tiles <= kMostTeams,
          "on a GPU, rows × heads must stay below 2³², got {} × {}", tasks, shape.heads);
  return tasks * shape.threads_per_row();
}

SumColumns::Part plan_column_sum(const ColumnSum& sum) {
  constexpr int64_t kRowsOfAThread = 64;
  constexpr int64_t kRowsOfAWarp = kWarp * kRowsOfAThread;
  const int64_t rows = sum.in.rows;
  if (rows <= kRowsOfAWarp) return {sum, 1, rows > kRowsOfAThread};
  return {sum, std::min(kRowsOfAWarp, pieces(rows, kRowsOfAThread / 4)), false};
}

int64_t threads_of(const SumColumns::Part& part) {
  const int64_t results = part.slices * part.sum.in.cols;
  return (part.by_warp ? results : pieces(results, kWarp)) * kWarp;
}

Product plan_product(ConstView<float> a, ConstView<float> b, MatrixView<float> c, Write write) {
  if (!c.column_major) return plan_product(b.transposed(), a.transposed(), c.transposed(), write);
  return {{a.data, a.stride, !a.column_major},
          {b.data, b.stride, !b.column_major},
          c.data,
          c.stride,
          c.rows,
          c.cols,
          a.cols,
          write == Write::accumulate ? 1.0F : 0.0F};
}

}  // namespace flashgat::cuda
