#include "graph/block.h"

#include <limits>

#include "core/check.h"

namespace flashgat {

std::shared_ptr<const PlacedBlock> PlacedBlock::interleaved(int samples) const {
  constexpr int64_t kMaxRows = std::numeric_limits<NodeId>::max();
  const int64_t rows = std::max(sender_count(), receiver_count());
  require(rows * samples <= kMaxRows, "{} samples of {} nodes exceed the limit of {} rows", samples,
          rows, kMaxRows);
  const std::lock_guard lock(interleaved_mutex_);
  if (interleaved_samples_ != samples) {
    interleaved_ = interleave(samples);
    interleaved_samples_ = samples;
  }
  return interleaved_;
}

Block::Block(Adjacency by_receiver, std::vector<NodeId> node_ids, int64_t graph_edges)
    : edges_(std::move(by_receiver)), node_ids_(std::move(node_ids)), graph_edges_(graph_edges) {
  const Buffer<int64_t>& offsets = edges_.by_row().offsets;
  const auto empty_row = std::adjacent_find(offsets.begin(), offsets.end());
  if (empty_row == offsets.end()) return;
  const auto row = static_cast<NodeId>(empty_row - offsets.begin());
  isolated_receiver_ = node_ids_.empty() ? row : node_ids_[row];
}

std::shared_ptr<const PlacedBlock> Block::interleave(int samples) const {
  const auto copies = [&](const auto& emit) {
    for_each_entry(by_receiver(), [&](int64_t receiver, int64_t sender, EdgeId edge) {
      for (int s = 0; s < samples; ++s) {
        emit(receiver * samples + s, sender * samples + s, edge * samples + s);
      }
    });
  };
  std::vector<NodeId> ids;
  for (const NodeId id : node_ids_) {
    for (int s = 0; s < samples; ++s) ids.push_back(static_cast<NodeId>(int64_t{id} * samples + s));
  }
  return std::make_shared<Block>(
      group_by_row<EdgeId>(receiver_count() * samples, sender_count() * samples, copies),
      std::move(ids), graph_edges_ * samples);
}

}  // namespace flashgat
