// How a row of H heads of width C is spread over lanes. A team of 1 to 32 neighbouring lanes holds
// one head, so a dot product is a few shuffles, and the teams of a row lie side by side, so the row
// is read in one piece. A head too wide for 32 lanes is cut into tiles, with a team for each.
#pragma once

#include "cuda/kernels/numbers.h"

namespace flashgat::cuda {

/// A lane holds kVectors vectors of kVector floats, for each of kBatch edges at a time.
template <int kVectorSize, int kVectorCount, bool kIsGeneral>
struct Layout {
  static constexpr int kVector = kVectorSize;
  static constexpr int kVectors = kVectorCount;
  static constexpr int kFloats = kVector * kVectors;
  static constexpr int kBatch = 16 / kFloats;
  /// If not, there is one tile, and no edge values, message dropout or returned attention.
  static constexpr bool kGeneral = kIsGeneral;
  using Values = Floats<kFloats>;
};
using Lean = Layout<4, 1, false>;
using Packed = Layout<4, 2, true>;
using Loose = Layout<1, 4, true>;  // for any width and alignment

struct TeamShape {
  int heads = 1;
  int width = 1;
  int lanes_log2 = 0;
  int tiles = 1;

  constexpr int64_t threads_per_row() const { return int64_t{heads} * tiles << lanes_log2; }
};

/// A lane's columns within a head. Those past the head's end read as 0.
template <class L>
struct Columns {
  int first;
  int step;
  int end;

  FLASHGAT_DEVICE int column(int i) const { return first + i / L::kVector * step + i % L::kVector; }

  FLASHGAT_DEVICE typename L::Values load(const float* head) const {
    typename L::Values values;
    unrolled<L::kVectors>([&](int v) {
      const int at = first + v * step;
      const auto part = at < end ? Vector<L::kVector>::load(head + at) : Floats<L::kVector>{};
      unrolled<L::kVector>([&](int i) { values[v * L::kVector + i] = part[i]; });
    });
    return values;
  }

  FLASHGAT_DEVICE void store(const typename L::Values& values, float* head) const {
    unrolled<L::kVectors>([&](int v) {
      const int at = first + v * step;
      const auto part = registers<L::kVector>([&](int i) { return values[v * L::kVector + i]; });
      if (at < end) Vector<L::kVector>::store(part, head + at);
    });
  }
};

/// Those of the team's own tile.
template <class L>
struct OwnColumns : Columns<L> {};

/// One head of a row, with the team's own tile in registers.
template <class L>
struct Head {
  const float* data;
  typename L::Values own;

  FLASHGAT_DEVICE typename L::Values at(const OwnColumns<L>& /*columns*/) const { return own; }
  FLASHGAT_DEVICE typename L::Values at(const Columns<L>& columns) const {
    return columns.load(data);
  }
};

template <class L>
struct Team {
  using Values = typename L::Values;

  TeamShape shape;
  uint32_t task;
  int head;
  int tile;
  int lane;
  int offset;  ///< Of the head within a row.
  OwnColumns<L> own;
  /// A team without work still joins its warp's shuffles, on row 0, but writes nothing.
  bool live;

  FLASHGAT_DEVICE Team(const TeamShape& teams, int64_t tasks) : shape(teams) {
    if constexpr (!L::kGeneral) shape.tiles = 1;
    const auto number = static_cast<uint32_t>(thread_number() >> shape.lanes_log2);
    lane = static_cast<int>(thread_number()) & ((1 << shape.lanes_log2) - 1);
    tile = static_cast<int>(number % shape.tiles);
    head = static_cast<int>(number / shape.tiles % shape.heads);
    task = number / shape.tiles / shape.heads;
    offset = head * shape.width;
    own = {columns_of(tile)};
    live = task < tasks;
    if (!live) task = 0;
  }

  /// Whether this is the one lane that writes the head's single numbers.
  FLASHGAT_DEVICE bool leads() const { return live && lane == 0 && tile == 0; }
  /// Where the head's number lies in an array of [rows, H].
  FLASHGAT_DEVICE uint64_t slot(uint32_t row) const {
    return uint64_t{row} * static_cast<uint32_t>(shape.heads) + head;
  }

  FLASHGAT_DEVICE Head<L> read(const float* row) const {
    return {row + offset, own.load(row + offset)};
  }
  /// Cheaper than `read`, for rows that change with each edge: past the head's end it repeats the
  /// first columns. So the other operand of a dot product must come from `read`.
  FLASHGAT_DEVICE Head<L> gather(In rows, uint32_t row) const {
    Head<L> made = {rows.row(row, offset)};
    unrolled<L::kVectors>([&](int v) {
      const int at = own.first + v * own.step;
      const auto part =
          Vector<L::kVector>::load(rows.row(row, at < own.end ? offset + at : offset));
      unrolled<L::kVector>([&](int i) { made.own[v * L::kVector + i] = part[i]; });
    });
    return made;
  }
  FLASHGAT_DEVICE void write(const Values& values, float* row) const {
    if (live) own.store(values, row + offset);
  }

  /// This lane's part of a sum over the whole head, from term(columns).
  template <class Term>
  FLASHGAT_DEVICE float part(const Term& term) const {
    float sum = term(own);
    for (int other = 0; L::kGeneral && other < shape.tiles; ++other) {
      if (other != tile) sum += term(columns_of(other));
    }
    return sum;
  }
  FLASHGAT_DEVICE float dot_part(const Head<L>& a, const Head<L>& b) const {
    return part([&](const auto& columns) { return dot(a.at(columns), b.at(columns)); });
  }
  template <class T>
  FLASHGAT_DEVICE T total(const T& parts) const {
    return sum_lanes(parts, shape.lanes_log2);
  }

 private:
  FLASHGAT_DEVICE Columns<L> columns_of(int some_tile) const {
    const int step = L::kVector << shape.lanes_log2;
    return {some_tile * L::kVectors * step + lane * L::kVector, step, shape.width};
  }
};

}  // namespace flashgat::cuda
