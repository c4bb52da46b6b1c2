// One pass over the entries of a sparse matrix, row by row, in even pieces and without atomics.
//
// The entries are cut at fixed places into chunks, and the chunks into bundles. A chunk or bundle
// that lies wholly within one row is summed beforehand by teams of its own. A row's teams then take
// its loose entries, its loose chunks and its bundles, always in that order. So a hub is shared
// among thousands of teams, the bits repeat, and the host need not know the degrees.
#pragma once

#include <algorithm>

#include "cuda/kernels/team.h"

namespace flashgat::cuda {

constexpr int kOwnerStepLog2 = 4;  // which is also the shortest chunk
constexpr int kBundleLog2 = 6;     // chunks in a bundle
constexpr int kNeverWhole = 31;    // a piece of 2³¹ fits in no row

struct alignas(8) Entry {
  int32_t other;   ///< The column.
  uint32_t value;  ///< An edge's id, or the bits of a float.
};

struct CsrView {
  const int32_t* offsets;
  const Entry* entries;
  const int32_t* owners;  ///< The row of every 16th entry.
  int32_t rows;

  /// For spare entries past the last row's, it is the last row.
  FLASHGAT_DEVICE int32_t row_of(int64_t entry) const {
    return count_below(reinterpret_cast<const uint32_t*>(offsets), rows, entry + 1) - 1;
  }
};

/// A range of items without the whole pieces of 2^piece_log2 items that it contains.
struct Loosened {
  int32_t begin = 0;
  int32_t count = 0;
  int32_t before_gap = 0;
  int32_t gap = 0;
  int32_t first_piece = 0;
  int32_t end_piece = 0;

  static constexpr Loosened of(int32_t begin, int32_t end, int piece_log2) {
    const auto first = static_cast<int32_t>((begin + (1U << piece_log2) - 1) >> piece_log2);
    const int32_t last = end >> piece_log2;
    if (first >= last) return {begin, end - begin};
    const int32_t gap = (last - first) << piece_log2;
    return {begin, end - begin - gap, (first << piece_log2) - begin, gap, first, last};
  }
  constexpr int32_t operator[](int32_t i) const { return begin + i + (i < before_gap ? 0 : gap); }
};

/// Some of a row's entries. Those from `size` on repeat the last, and must be given no weight. If
/// there are none, all are {0, 0}, which is safe to read.
template <class L>
struct Batch {
  Registers<Entry, L::kBatch> entries;
  int size;

  template <class Make>
  FLASHGAT_DEVICE auto map(const Make& make) const {
    return registers<L::kBatch>(make);
  }
  template <class Body>
  FLASHGAT_DEVICE void for_each(const Body& body) const {
    unrolled<L::kBatch>(body);
  }
  FLASHGAT_DEVICE bool has(int i) const { return i == 0 || i < size; }
  FLASHGAT_DEVICE float if_there(int i, float weight) const { return has(i) ? weight : 0; }
  FLASHGAT_DEVICE int32_t other(int i) const { return entries[i].other; }
  FLASHGAT_DEVICE uint32_t value(int i) const { return entries[i].value; }
};

enum class Stage { chunks, bundles, rows };

struct SweepPlan {
  int chunk_log2 = kNeverWhole;
  int bundle_log2 = kNeverWhole;  ///< In chunks.
  int64_t chunks = 0;
  int64_t bundles = 0;
};

/// `Work` is made for one team and row. It has Arguments, a State that merges, add(state, batch)
/// and finish(state). `add` is also called with empty batches, for the sake of its shuffles.
template <class Work>
struct Sweep {
  using L = typename Work::Layout;
  using State = typename Work::State;
  static_assert(alignof(State) == alignof(float), "with padding, nvcc stores it byte by byte");

  typename Work::Arguments arguments;
  CsrView matrix;
  TeamShape shape;
  SweepPlan plan;
  State* partials;  ///< [chunks + bundles, threads of a row]
  Stage stage;
  int64_t tasks;

  FLASHGAT_DEVICE void operator()() const {
    Team<L> team(shape, tasks);
    auto row = static_cast<int32_t>(team.task);
    Loosened entries;
    Loosened chunks;
    if (stage == Stage::rows) {
      entries = Loosened::of(matrix.offsets[row], matrix.offsets[row + 1], plan.chunk_log2);
      chunks = Loosened::of(entries.first_piece, entries.end_piece, plan.bundle_log2);
    } else {
      const int size_log2 = plan.chunk_log2 + (stage == Stage::bundles ? kBundleLog2 : 0);
      const auto begin = static_cast<int32_t>(team.task << size_log2);
      row = matrix.owners[begin >> kOwnerStepLog2];
      team.live = team.live && matrix.offsets[row + 1] - begin >= 1 << size_log2;
      if (!warp_any(team.live)) return;
      if (stage == Stage::chunks) entries = {begin, 1 << size_log2};
      if (stage == Stage::bundles) chunks = {begin >> plan.chunk_log2, 1 << kBundleLog2};
    }
    if (!team.live) entries = chunks = {};

    const Work work(arguments, team, row);
    State state;
    add_entries(work, state, entries);
    const int32_t pieces = chunks.count + chunks.end_piece - chunks.first_piece;
    for (int32_t i = 0; i < pieces; ++i) {
      const int64_t bundle = plan.chunks + chunks.first_piece + i - chunks.count;
      state.merge(State(partial(team, i < chunks.count ? chunks[i] : bundle)));
    }
    if (!team.live) return;
    if (stage == Stage::rows) return work.finish(state);
    partial(team, stage == Stage::chunks ? team.task : plan.chunks + team.task) = state;
  }

 private:
  FLASHGAT_DEVICE State& partial(const Team<L>& team, int64_t piece) const {
    const int64_t within = (int64_t{team.head} * shape.tiles + team.tile) << shape.lanes_log2;
    return partials[piece * shape.threads_per_row() + within + team.lane];
  }

  // A batch's rows are all asked for before the first is used, and so is the next batch.
  FLASHGAT_DEVICE void add_entries(const Work& work, State& state, const Loosened& range) const {
    const int32_t end = range.begin + range.count + range.gap;
    int32_t at = range.begin;
    int32_t stop = range.before_gap > 0 ? at + range.before_gap : end;
    if (range.before_gap == 0) at += range.gap;
    const auto fetch = [&] {
      Batch<L> batch = {{}, std::min(stop - at, int32_t{L::kBatch})};
      if (batch.size == 0) return batch;
      const Entry* first = matrix.entries + at;
      batch.entries = batch.map([&](int i) { return first[std::min(i, batch.size - 1)]; });
      at += batch.size;
      if (at == stop && stop != end) {
        at += range.gap;
        stop = end;
      }
      return batch;
    };
    for (Batch<L> batch = fetch(); warp_any(batch.size > 0);) {
      const Batch<L> next = fetch();
      work.add(state, batch);
      batch = next;
    }
  }
};

}  // namespace flashgat::cuda
