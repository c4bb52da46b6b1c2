#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "core/random.h"
#include "flashgat/graph.h"

namespace flashgat {

/// A dropout mask that is never stored: whether (id, column) is kept is a function of the key.
struct Dropout {
  double rate = 0;
  RandomKey key;

  bool active() const { return rate > 0; }
  double scale() const { return rate < 1 ? 1 / (1 - rate) : 0; }
  /// An element is dropped if its random bits, read as a signed number, are below this.
  int32_t threshold() const {
    return static_cast<int32_t>(std::min(rate * 0x1p32, 0x1p32 - 1) - 0x1p31);
  }
  uint32_t id_key() const { return static_cast<uint32_t>(key.bits()); }
  uint32_t column_key() const { return static_cast<uint32_t>(key.bits() >> 32); }
};

/// Dropout on a matrix of node rows. Element (r, c) is decided by (id(r), first_column + c).
struct RowDropout {
  Dropout dropout;
  std::span<const NodeId> ids;  ///< Empty if a row's number is its id.
  int64_t first_column = 0;

  uint32_t id(int64_t row) const { return static_cast<uint32_t>(ids.empty() ? row : ids[row]); }
};

/// Masks take 32-bit ids, so the upper half of an edge's id is stirred into the lower.
constexpr uint32_t mask_id(EdgeId edge) {
  return static_cast<uint32_t>(edge) ^ (static_cast<uint32_t>(edge >> 32) * 0x9E3779B9U);
}

}  // namespace flashgat
