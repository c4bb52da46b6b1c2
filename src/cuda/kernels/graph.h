// Building sparse rows on the GPU: each entry gets its row as a key, and a stable sort does the
// rest. An entry that is to be left out gets a key past the last row, and so ends up as a spare.
#pragma once

#include "cuda/kernels/sweep.h"
#include "ops/edge_columns.h"

namespace flashgat::cuda {

struct KeyedEntries {
  uint32_t* keys;
  Entry* entries;

  FLASHGAT_DEVICE void put(int64_t at, int64_t row, int64_t other, int64_t value) const {
    keys[at] = static_cast<uint32_t>(row);
    entries[at] = {static_cast<int32_t>(other), static_cast<uint32_t>(value)};
  }
};

/// Checks the edges and keeps a narrow copy. For self-loops it marks with 1 each edge that stays,
/// and the last mark, which has no edge, is 0.
struct ReadEdges {
  EdgeColumns given;
  Entry* copy;
  int32_t* marks;

  FLASHGAT_DEVICE void at(int64_t i) const {
    bool stays = false;
    if (i < given.edges) {
      const int64_t sender = given.senders[i];
      const int64_t receiver = given.receivers[i];
      if (sender < 0 || sender >= given.sender_count || receiver < 0 ||
          receiver >= given.receiver_count) {
        fault("an edge has a node id that is out of range");
      }
      copy[i] = {static_cast<int32_t>(sender), static_cast<uint32_t>(receiver)};
      stays = sender != receiver;
    }
    if (marks != nullptr) marks[i] = stays ? 1 : 0;
  }
};

struct ConfirmEdges {
  EdgeColumns given;
  const Entry* copy;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const Entry known = copy[i];
    if (given.senders[i] != known.other || given.receivers[i] != known.value) {
      fault("the edges were changed without PyTorch's knowledge; pass a clone of them");
    }
  }
};

/// A thread for each given edge, and then one for each new loop.
struct KeyEdges {
  const Entry* copy;
  const int32_t* ids;  ///< The running sum of the marks, or null without self-loops.
  int64_t edges;
  int64_t receivers;
  KeyedEntries out;

  FLASHGAT_DEVICE void at(int64_t i) const {
    if (i >= edges) return out.put(i, i - edges, i - edges, ids[edges] + (i - edges));
    const Entry edge = copy[i];
    if (ids == nullptr) return out.put(i, edge.value, edge.other, i);
    out.put(i, ids[i] == ids[i + 1] ? receivers : edge.value, edge.other, ids[i]);
  }
};

struct KeyByColumn {
  CsrView matrix;
  int64_t columns;
  KeyedEntries out;

  FLASHGAT_DEVICE void at(int64_t i) const {
    if (i >= matrix.offsets[matrix.rows]) return out.put(i, columns, 0, 0);
    const Entry entry = matrix.entries[i];
    out.put(i, entry.other, matrix.row_of(i), entry.value);
  }
};

/// A thread for each entry and sample.
struct KeySamples {
  CsrView matrix;
  int64_t samples;
  KeyedEntries out;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const int64_t from = i / samples;
    const int64_t sample = i % samples;
    if (from >= matrix.offsets[matrix.rows]) return out.put(i, matrix.rows * samples, 0, 0);
    const Entry entry = matrix.entries[from];
    out.put(i, matrix.row_of(from) * samples + sample, entry.other * samples + sample,
            entry.value * samples + sample);
  }
};

struct FindOffsets {
  const uint32_t* sorted_keys;
  int32_t keys;
  int32_t* offsets;

  FLASHGAT_DEVICE void at(int64_t row) const { offsets[row] = count_below(sorted_keys, keys, row); }
};

struct FindOwners {
  CsrView matrix;
  int32_t* owners;

  FLASHGAT_DEVICE void at(int64_t i) const { owners[i] = matrix.row_of(i << kOwnerStepLog2); }
};

/// Any of the empty rows may be the one that is written last.
struct FindEmptyRow {
  const int32_t* offsets;
  int32_t* found;

  FLASHGAT_DEVICE void at(int64_t row) const {
    if (offsets[row] == offsets[row + 1]) *found = static_cast<int32_t>(row);
  }
};

}  // namespace flashgat::cuda
