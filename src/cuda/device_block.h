#pragma once

#include <optional>

#include "cuda/device_csr.h"
#include "graph/block.h"

namespace flashgat::cuda {

/// A block in a GPU's memory.
class DeviceBlock final : public PlacedBlock {
 public:
  DeviceBlock(const Queue& queue, const Block& block);
  /// Built on the GPU, so that the host learns no degree.
  DeviceBlock(const Queue& queue, const EdgeColumns& edges);
  DeviceBlock(const DeviceBlock& one, int samples);

  int64_t graph_edges() const override { return graph_edges_; }
  std::span<const NodeId> node_ids() const override { return {node_ids_.get(), node_id_count_}; }
  /// For a block that was built on the GPU, the first call waits for it.
  NodeId isolated_receiver() const override;

  const SparseRows& by_receiver() const { return edges_.by_row(); }
  const SparseRows& by_sender() const { return edges_.by_column(); }

  void confirm(const EdgeColumns& edges) const;

 private:
  const PlacedCsr& edges() const override { return edges_; }
  std::shared_ptr<const PlacedBlock> interleave(int samples) const override {
    return std::make_shared<DeviceBlock>(*this, samples);
  }

  Array<Entry> given_;  // the edges that it was built from, if it was
  DeviceCsr edges_;
  int64_t graph_edges_;
  std::shared_ptr<const NodeId> node_ids_;
  size_t node_id_count_ = 0;
  mutable std::optional<NodeId> isolated_receiver_;
};

}  // namespace flashgat::cuda
