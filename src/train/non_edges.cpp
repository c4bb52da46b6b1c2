#include "train/non_edges.h"

#include "predict/link_scores.h"

namespace flashgat {
namespace {

constexpr int kPools = 4;  // one of which is for scoring

}  // namespace

NonEdges::NonEdges(const Dataset& dataset)
    : known_(symmetrise(dataset.graph).block()),
      firsts_(nodes_on_side(dataset.graph.node_count(), dataset.side_of_node, 0)),
      seconds_(nodes_on_side(dataset.graph.node_count(), dataset.side_of_node, 1)) {}

double NonEdges::tries_for(int64_t wanted, Pool pool) const {
  constexpr double kFewestFree = 0.01;  // bounds the work on a graph that is all but complete
  const auto firsts = static_cast<double>(firsts_.size());
  double taken = 0;
  for (const NodeId node : firsts_)
    taken += static_cast<double>(known_->by_receiver().row_size(node));
  const double free =
      std::max(kFewestFree, 1 - taken / firsts / static_cast<double>(seconds_.size()));
  const double in_pool = pool == Pool::scoring ? 1.0 / kPools : 1 - 1.0 / kPools;
  return static_cast<double>(wanted) / (firsts * free * in_pool);
}

NonEdges::Drawer::Drawer(const NonEdges& from, Pool pool, RandomKey key)
    : from_(from), pool_(pool), key_(key), taken_(from.known_->receiver_count()) {}

void NonEdges::Drawer::mark_neighbours(NodeId node, uint8_t value) {
  uint8_t* taken = taken_.data();
  for (const NodeId neighbour : row_indices(from_.known_->by_receiver(), node))
    taken[neighbour] = value;
  taken[node] = value;
}

void NonEdges::Drawer::draw(NodeId node, uint64_t seed, int64_t tries, Buffer<NodeId>& out) const {
  const std::span<const NodeId> seconds = from_.seconds_;
  const bool scoring = pool_ == Pool::scoring;
  size_t kept = out.size();
  out.resize(kept + tries);
  for (int64_t i = 0; i < tries; ++i) {
    const NodeId other = out[kept] =
        seconds[(RandomKey(seed + i).bits() >> 32) * seconds.size() >> 32];
    const bool in_pool = (pair_bits({}, node, other) % kPools == 0) == scoring;
    kept += static_cast<int>(in_pool) & ~taken_[other];  // a branch here would be a coin toss
  }
  out.resize(kept);
}

void NonEdges::Drawer::draw(NodeId node, double tries, Buffer<NodeId>& out) {
  const uint64_t seed = key_.derive(node).bits();
  const auto count = static_cast<int64_t>(tries + static_cast<double>(seed >> 11) * 0x1p-53);
  if (count == 0) return;
  mark_neighbours(node, 1);
  draw(node, seed, count, out);
  mark_neighbours(node, 0);
}

Buffer<NodeId> NonEdges::Drawer::distinct(NodeId node, int64_t count) {
  constexpr int kRounds = 40;
  Buffer<NodeId> found;
  Buffer<NodeId> drawn;
  mark_neighbours(node, 1);
  for (int round = 0; round < kRounds && std::ssize(found) < count; ++round) {
    drawn.clear();
    draw(node, key_.derive(node).derive(round).bits(), count, drawn);
    for (const NodeId other : drawn) {
      if (std::ssize(found) < count && std::exchange(taken_[other], 1) == 0) found.push_back(other);
    }
  }
  for (const NodeId other : found) taken_[other] = 0;
  mark_neighbours(node, 0);
  return found;
}

}  // namespace flashgat
