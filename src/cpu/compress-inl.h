// Packing the chosen lanes of vectors side by side, and with that, dense rows into sparse ones.
#if defined(FLASHGAT_CPU_COMPRESS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FLASHGAT_CPU_COMPRESS_INL_H
#undef FLASHGAT_CPU_COMPRESS_INL_H
#else
#define FLASHGAT_CPU_COMPRESS_INL_H
#endif

#include <atomic>

#include "cpu/simd-inl.h"
#include "cpu/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace flashgat::cpu::HWY_NAMESPACE {

// For each mask of eight lanes, the lanes that it has. Below AVX-512 this stands in for Highway
// 1.0.3's Compress, which copies its own table to the stack in every call.
inline constexpr auto kLanesOfMask = [] {
  std::array<std::array<uint8_t, 8>, 256> table = {};
  for (size_t mask = 0; mask < table.size(); ++mask) {
    for (uint8_t lane = 0, count = 0; lane < 8; ++lane) {
      if ((mask >> lane & 1) != 0) table[mask][count++] = lane;
    }
  }
  return table;
}();

/// Appends the chosen lanes to the kept entries, and returns how many they are.
template <class T, class Indices>
HWY_INLINE int64_t keep_lanes(hn::Mask<Tag<T>> chosen, Indices indices, Vec<T> values,
                              int32_t* kept_indices, T* kept_values) {
  [[maybe_unused]] const hn::RebindToSigned<Tag<T>> d;
  if constexpr (kLanes<T> == 1) {
    *kept_indices = hn::GetLane(indices);
    store<T>(values, kept_values);
  } else if constexpr (kLanes<T> <= 8) {
    std::array<uint8_t, 8> bits;
    hn::StoreMaskBits(Tag<T>(), chosen, bits.data());
    const auto lanes =
        hn::PromoteTo(d, hn::LoadU(hn::Rebind<uint8_t, Tag<T>>(), kLanesOfMask[bits[0]].data()));
    hn::StoreU(hn::TableLookupLanes(indices, hn::IndicesFromVec(d, lanes)), d, kept_indices);
    store<T>(hn::TableLookupLanes(values, hn::IndicesFromVec(Tag<T>(), lanes)), kept_values);
  } else {
    hn::StoreU(hn::Compress(indices, hn::RebindMask(d, chosen)), d, kept_indices);
    store<T>(hn::Compress(values, chosen), kept_values);
  }
  return static_cast<int64_t>(hn::CountTrue(Tag<T>(), chosen));
}

// Fills the indices and values of `part`, and each row's size. False if they are too many.
template <class T>
HWY_NOINLINE HWY_FLATTEN bool collect_non_zeros(const ConstView<T> dense, double densest,
                                                Csr<T>& part, int64_t* row_sizes) {
  constexpr int64_t kBenefitOfDoubt = 1 << 16;  // elements, so that one full row does not decide
  const auto allowed = [=](int64_t rows) {
    const int64_t elements = std::min(rows * dense.cols + kBenefitOfDoubt, dense.size());
    return static_cast<int64_t>(densest * static_cast<double>(elements));
  };
  part.indices.resize(allowed(dense.rows) + dense.cols);  // pages stay unmapped until written
  part.values.resize(part.indices.size());
  const hn::Rebind<int32_t, Tag<T>> d;
  int32_t* indices = part.indices.data();
  T* values = part.values.data();
  int64_t kept = 0;
  for (int64_t row = 0; row < dense.rows; ++row) {
    const int64_t before = kept;
    auto columns = hn::Iota(d, 0);
    for_each_vector<T>(dense.cols, [&](int64_t c, auto lanes) {
      const Vec<T> value = lanes.load(dense.row(row) + c);
      kept += keep_lanes<T>(hn::Not(value == splat<T>(0)), columns, value, indices + kept,
                            values + kept);
      columns += hn::Set(d, kLanes<T>);
    });
    row_sizes[row] = kept - before;
    if (kept > allowed(row + 1)) return false;
  }
  part.indices.resize(kept);
  part.values.resize(kept);
  return true;
}

template <class T>
std::optional<Csr<T>> non_zeros(ConstView<T> dense, double densest) {
  const int tasks = task_count(dense.size() / 2);
  std::vector<Csr<T>> parts(tasks);
  Csr<T> all = {dense.cols};
  all.offsets.resize(dense.rows + 1);
  std::atomic<bool> sparse = true;
  run_tasks(tasks, [&](int task) {
    const Range rows = share(dense.rows, task, tasks);
    if (sparse && !collect_non_zeros(dense.row_range(rows.begin, rows.size()), densest, parts[task],
                                     all.offsets.data() + rows.begin + 1)) {
      sparse = false;
    }
  });
  if (!sparse) return {};
  std::partial_sum(all.offsets.begin(), all.offsets.end(), all.offsets.begin());
  all.indices.resize(all.entries());
  all.values.resize(all.entries());
  parallel_for(tasks, [&](int task) {
    const int64_t first = all.offsets[share(dense.rows, task, tasks).begin];
    std::ranges::copy(parts[task].indices, all.indices.begin() + first);
    std::ranges::copy(parts[task].values, all.values.begin() + first);
  });
  return all;
}

}  // namespace flashgat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
