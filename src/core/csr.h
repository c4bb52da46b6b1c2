#pragma once

#include <algorithm>
#include <limits>
#include <mutex>
#include <numeric>
#include <span>
#include <utility>

#include "core/check.h"
#include "core/parallel.h"
#include "flashgat/matrix.h"

namespace flashgat {

/// Throws unless a matrix that came from outside is safe to index.
template <class V>
void check_csr(const Csr<V>& csr) {
  constexpr int64_t kMaxColumns = std::numeric_limits<int32_t>::max();
  require(csr.cols >= 0 && csr.cols <= kMaxColumns, "a CSR matrix cannot have {} columns",
          csr.cols);
  require(
      !csr.offsets.empty() && csr.offsets[0] == 0 && std::ranges::is_sorted(csr.offsets) &&
          csr.entries() == std::ssize(csr.indices) && csr.entries() == std::ssize(csr.values),
      "a CSR matrix's offsets must rise from 0 to the number of its indices ({}) and values ({})",
      csr.indices.size(), csr.values.size());
  for (const int32_t column : csr.indices) {
    require(column >= 0 && column < csr.cols,
            "a CSR matrix of {} columns has an entry in column {}", csr.cols, column);
  }
}

/// 0 to count − 1.
inline std::vector<int32_t> all_rows(int64_t count) {
  std::vector<int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Features as the two forms that code must tell apart.
inline ConstView<float> stored_view(ConstView<float> dense) { return dense; }
inline const Csr<float>& stored_view(const Csr<float>& sparse) { return sparse; }

/// A stable counting sort of entries by row. `visit(emit)` must call emit(row, column, value) for
/// each entry, and is called twice.
template <class V, class Visit>
Csr<V> group_by_row(int64_t rows, int64_t cols, const Visit& visit) {
  Csr<V> csr;
  csr.cols = cols;
  // Shifted by one, so that the filling cursors end up as the offsets.
  csr.offsets.assign(rows + 2, 0);
  int64_t* cursors = csr.offsets.data() + 1;
  visit([&](int64_t row, int64_t /*column*/, V /*value*/) { ++cursors[row + 1]; });
  std::partial_sum(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin());
  csr.indices.resize(csr.offsets.back());
  csr.values.resize(csr.offsets.back());
  visit([&](int64_t row, int64_t column, V value) {
    const int64_t at = cursors[row]++;
    csr.indices[at] = static_cast<int32_t>(column);
    csr.values[at] = value;
  });
  csr.offsets.pop_back();
  return csr;
}

template <class V, class Emit>
void for_each_entry(const Csr<V>& csr, const Emit& emit) {
  for (int64_t row = 0; row < csr.rows(); ++row) {
    for (int64_t at = csr.offsets[row]; at < csr.offsets[row + 1]; ++at) {
      emit(row, csr.indices[at], csr.values[at]);
    }
  }
}

template <class V>
std::span<const int32_t> row_indices(const Csr<V>& csr, int64_t row) {
  return {csr.indices.data() + csr.offsets[row], static_cast<size_t>(csr.row_size(row))};
}

/// A stable counting sort in which each thread takes a run of entries and counts for itself.
template <class V>
Csr<V> transpose(const Csr<V>& csr) {
  const auto tasks = static_cast<int>(std::min<int64_t>(
      {threads(), task_count(csr.entries() * 4), 1 + csr.entries() / (2 * csr.cols + 1)}));
  Matrix<int64_t> cursors(tasks, csr.cols);
  const auto sweep = [&](const auto& visit) {
    parallel_for(tasks, [&](int task) {
      const Range mine = share(csr.entries(), task, tasks);
      int64_t* cursor = cursors.row(task);
      auto row = std::ranges::upper_bound(csr.offsets, mine.begin) - csr.offsets.begin() - 1;
      for (int64_t at = mine.begin; at < mine.end; ++row) {
        const int64_t end = std::min(csr.offsets[row + 1], mine.end);
        for (; at < end; ++at) visit(row, at, cursor[csr.indices[at]]++);
      }
    });
  };
  sweep([](int64_t, int64_t, int64_t) {});

  Csr<V> turned = {csr.rows()};
  turned.offsets.resize(csr.cols + 1);
  for (int64_t column = 0, total = 0; column < csr.cols; ++column) {
    for (int task = 0; task < tasks; ++task) total += std::exchange(cursors(task, column), total);
    turned.offsets[column + 1] = total;
  }
  turned.indices.resize(csr.entries());
  turned.values.resize(csr.entries());
  sweep([&](int64_t row, int64_t from, int64_t to) {
    turned.indices[to] = static_cast<int32_t>(row);
    turned.values[to] = csr.values[from];
  });
  return turned;
}

template <class V>
Csr<V> select_rows(const Csr<V>& csr, std::span<const int32_t> rows) {
  Csr<V> chosen;
  chosen.cols = csr.cols;
  chosen.offsets.reserve(rows.size() + 1);
  for (const int32_t row : rows) chosen.offsets.push_back(chosen.entries() + csr.row_size(row));
  chosen.indices.resize(chosen.entries());
  chosen.values.resize(chosen.entries());
  for (size_t i = 0; i < rows.size(); ++i) {
    const int64_t from = csr.offsets[rows[i]];
    const int64_t size = csr.row_size(rows[i]);
    std::copy_n(csr.indices.begin() + from, size, chosen.indices.begin() + chosen.offsets[i]);
    std::copy_n(csr.values.begin() + from, size, chosen.values.begin() + chosen.offsets[i]);
  }
  return chosen;
}

template <class Numbers = std::span<const int32_t>>
Matrix<float> select_rows(ConstView<float> dense, const Numbers& rows) {
  Matrix<float> chosen;
  chosen.resize(std::ssize(rows), dense.cols);
  for (int64_t i = 0; i < chosen.rows(); ++i) {
    std::copy_n(dense.row(rows[i]), dense.cols, chosen.row(i));
  }
  return chosen;
}

/// The entries for which keep(row, column) holds.
template <class V, class Keep>
Csr<V> filtered(const Csr<V>& all, const Keep& keep) {
  Csr<V> kept = {all.cols, Buffer<int64_t>(all.rows() + 1), Buffer<int32_t>(all.entries() + 1),
                 Buffer<V>(all.entries() + 1)};
  int64_t count = kept.offsets[0] = 0;
  for (int32_t row = 0; row < all.rows(); ++row) {
    for (int64_t at = all.offsets[row], end = all.offsets[row + 1]; at < end; ++at) {
      kept.values[count] = all.values[at];
      const int32_t column = kept.indices[count] = all.indices[at];
      count += static_cast<int>(keep(row, column));
    }
    kept.offsets[row + 1] = count;
  }
  kept.indices.resize(count);
  kept.values.resize(count);
  return kept;
}

/// A sparse matrix in some back end's memory.
class PlacedCsr {
 public:
  PlacedCsr(int64_t rows, int64_t cols, int64_t entries)
      : rows_(rows), cols_(cols), entries_(entries) {}
  virtual ~PlacedCsr() = default;

  int64_t rows() const { return rows_; }
  int64_t cols() const { return cols_; }
  int64_t entries() const { return entries_; }

 private:
  int64_t rows_;
  int64_t cols_;
  int64_t entries_;
};

/// The host's: a matrix with its transpose, which only backward passes need and so is built on
/// first use. Sweeping the transpose by rows is what spares those passes any atomics.
template <class V>
class TwoWayCsr : public PlacedCsr {
 public:
  explicit TwoWayCsr(Csr<V> by_row)
      : PlacedCsr(by_row.rows(), by_row.cols, by_row.entries()), by_row_(std::move(by_row)) {}

  const Csr<V>& by_row() const { return by_row_; }
  const Csr<V>& by_column() const {
    std::call_once(transposed_, [this] { by_column_ = transpose(by_row_); });
    return by_column_;
  }

 private:
  Csr<V> by_row_;
  mutable std::once_flag transposed_;
  mutable Csr<V> by_column_;
};

}  // namespace flashgat
