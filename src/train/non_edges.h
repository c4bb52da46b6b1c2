#pragma once

#include "core/random.h"
#include "flashgat/dataset.h"
#include "graph/block.h"

namespace flashgat {

/// The same for a pair in either order.
inline uint64_t pair_bits(RandomKey key, NodeId a, NodeId b) {
  return RandomKey(key.bits() ^ (uint64_t(std::min(a, b)) << 32 | uint64_t(std::max(a, b)))).bits();
}

/// Draws negative examples: pairs that could be linked, and that no edge of any split joins.
///
/// Training never draws a held-out edge. If it could draw the non-edges that those are compared
/// with, a model could tell the two apart by memory alone. So a quarter of all pairs is kept for
/// scoring.
class NonEdges {
 public:
  enum class Pool { training, scoring };

  explicit NonEdges(const Dataset& dataset);

  /// The nodes that a pair can start from.
  std::span<const NodeId> firsts() const { return firsts_; }
  /// How many tries for each of those give about `wanted` pairs in all, every pair equally likely.
  double tries_for(int64_t wanted, Pool pool) const;

  /// For one thread.
  class Drawer {
   public:
    Drawer(const NonEdges& from, Pool pool, RandomKey key);
    /// Appends partners of `node`. The tries are rounded at random.
    void draw(NodeId node, double tries, Buffer<NodeId>& out);
    /// Up to `count` different ones, or all that there are if those are few.
    Buffer<NodeId> distinct(NodeId node, int64_t count);

   private:
    void draw(NodeId node, uint64_t seed, int64_t tries, Buffer<NodeId>& out) const;
    void mark_neighbours(NodeId node, uint8_t value);

    const NonEdges& from_;
    Pool pool_;
    RandomKey key_;
    std::vector<uint8_t> taken_;
  };

 private:
  std::shared_ptr<const Block> known_;
  std::vector<NodeId> firsts_;
  std::vector<NodeId> seconds_;
};

}  // namespace flashgat
