// Cuts the rows of a matrix into tasks for threads, and tasks into tiles that fit the L1 cache.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/parallel.h"
#include "flashgat/matrix.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace flashgat::cpu {

/// While it lives, denormal numbers count as zero. Weights that L2 decays and far tails of a
/// softmax reach that range, where x86 arithmetic can be a hundred times slower.
class FlushDenormals {
#if defined(__x86_64__)
 public:
  FlushDenormals() { _mm_setcsr(previous_ | kFlushInputsAndResults); }
  ~FlushDenormals() { _mm_setcsr(previous_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  static constexpr unsigned kFlushInputsAndResults = 0x8040;
  unsigned previous_ = _mm_getcsr();
#endif
};

template <class Body>
void run_tasks(int tasks, const Body& body) {
  parallel_for(tasks, [&](int task) {
    [[maybe_unused]] const FlushDenormals flush;
    body(task);
  });
}

/// The numbers that a tile's working arrays may hold, each.
constexpr int64_t kTileElements = 2048;

/// Calls body(rows) for tiles of a dense matrix, in parallel.
template <class Body>
void for_each_dense_tile(int64_t rows, int64_t cols, const Body& body) {
  const int tasks = task_count(rows * (cols / 2 + 4));
  const int64_t step = std::max<int64_t>(1, kTileElements / std::max<int64_t>(cols, 1));
  run_tasks(tasks, [&](int task) {
    const Range mine = share(rows, task, tasks);
    for (int64_t row = mine.begin; row < mine.end; row += step) {
      body(Range{row, std::min(row + step, mine.end)});
    }
  });
}

/// Whole consecutive rows of a sparse matrix. Rows and entries are numbered from the tile's first.
struct Tile {
  int64_t first_row = 0;
  int64_t rows = 0;
  int64_t first_entry = 0;
  int64_t entries = 0;
  const int64_t* offsets = nullptr;
  const int32_t* indices = nullptr;

  int64_t begin(int64_t row) const { return offsets[row] - first_entry; }
  int64_t end(int64_t row) const { return begin(row + 1); }
  template <class T>
  MatrixView<T> of(MatrixView<T> matrix) const {
    return matrix.row_range(first_row, rows);
  }
};

/// One pass over a sparse matrix that keeps `heads` numbers for each entry and a row `width` wide
/// for each row. Tasks get equal work, not equal rows. A long row makes a tile of its own.
class Sweep {
 public:
  template <class V>
  Sweep(const Csr<V>& csr, int64_t rows, int64_t heads, int64_t width)
      : offsets_(csr.offsets.data()),
        indices_(csr.indices.data()),
        rows_(rows),
        entry_elements_(std::max<int64_t>(heads, 4)),
        row_elements_(width / 2 + 8),
        tasks_(task_count(work_before(rows) * (width / 12 + 4))) {}

  int tasks() const { return tasks_; }

  /// Calls body(tile, task), in parallel.
  template <class Body>
  void run(const Body& body) const {
    run_tasks(tasks_, [&](int task) {
      const int64_t stop = first_row(task + 1);
      for (int64_t row = first_row(task); row < stop;) {
        const Tile tile = tile_from(row, stop);
        body(tile, task);
        row += tile.rows;
      }
    });
  }

 private:
  static constexpr int64_t kEntriesAsDearAsARow = 6;

  int64_t work_before(int64_t row) const { return offsets_[row] + kEntriesAsDearAsARow * row; }

  int64_t first_row(int task) const {
    const int64_t work = share(work_before(rows_), task, tasks_).begin;
    const auto falls_short = [&](const int64_t& at) { return work_before(&at - offsets_) < work; };
    return std::partition_point(offsets_, offsets_ + rows_, falls_short) - offsets_;
  }

  Tile tile_from(int64_t row, int64_t stop) const {
    const int64_t first = offsets_[row];
    const auto fits = [&](int64_t end) {
      return (offsets_[end] - first) * entry_elements_ + (end - row) * row_elements_ <=
             kTileElements;
    };
    int64_t end = row + 1;
    while (end < stop && fits(end + 1)) ++end;
    return {row, end - row, first, offsets_[end] - first, offsets_ + row, indices_ + first};
  }

  const int64_t* offsets_;
  const int32_t* indices_;
  int64_t rows_;
  int64_t entry_elements_;
  int64_t row_elements_;
  int tasks_;
};

}  // namespace flashgat::cpu
