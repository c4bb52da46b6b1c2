#pragma once

#include <cstdint>

namespace flashgat {

/// Node ids as a caller holds them, 32 or 64 bits wide.
struct IdColumn {
  const void* data = nullptr;
  int64_t stride = 1;
  bool wide = false;

  constexpr int64_t operator[](int64_t i) const {
    return wide ? static_cast<const int64_t*>(data)[i * stride]
                : static_cast<const int32_t*>(data)[i * stride];
  }
};

/// A graph's edges in a GPU's memory.
struct EdgeColumns {
  IdColumn senders;
  IdColumn receivers;
  int64_t edges = 0;
  int64_t sender_count = 0;
  int64_t receiver_count = 0;
  bool self_loops = false;   ///< Whether to go on as with_self_loops does.
  int64_t looped_edges = 0;  ///< How many edges that leaves, if edge values will be used.
};

}  // namespace flashgat
