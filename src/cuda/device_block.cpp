#include "cuda/device_block.h"

namespace flashgat::cuda {
namespace {

// With room for the loops that are added. Those that they replace become spare entries.
int64_t entries_of(const EdgeColumns& given) {
  return given.edges + (given.self_loops ? std::min(given.sender_count, given.receiver_count) : 0);
}

SparseRows rows_of(const Queue& queue, const EdgeColumns& given, Array<Entry>& copy) {
  require(given.edges == 0 || (given.sender_count > 0 && given.receiver_count > 0),
          "a graph without nodes cannot have edges");
  Array<int32_t> ids;
  if (given.self_loops) ids.resize(queue, 1, given.edges + 1);
  queue.for_each(given.edges + 1,
                 ReadEdges{given, copy.resize(queue, 1, given.edges).data, ids.row(0)});
  if (given.self_loops) {
    queue.driver().run(RunningSum{ids.row(0), static_cast<int32_t>(given.edges + 1)});
  }
  return SparseRows::sort(queue, {given.receiver_count, entries_of(given), entries_of(given)},
                          KeyEdges{copy.row(0), ids.row(0), given.edges, given.receiver_count});
}

SparseRows interleaved_rows(const DeviceCsr& one, int samples) {
  const SparseRows::Sizes& sizes = one.by_row().sizes();
  return SparseRows::sort(one.queue(),
                          {sizes.rows * samples, sizes.entries * samples, sizes.longest_row},
                          KeySamples{one.by_row().view(), samples});
}

}  // namespace

DeviceBlock::DeviceBlock(const Queue& queue, const Block& block)
    : edges_(queue, block.by_receiver()),
      graph_edges_(block.graph_edges()),
      node_ids_(queue.share(block.node_ids())),
      node_id_count_(block.node_ids().size()),
      isolated_receiver_(block.isolated_receiver()) {
  require(graph_edges_ <= std::numeric_limits<uint32_t>::max(),
          "a GPU cannot number the {} edges of this graph; use the CPU", graph_edges_);
}

DeviceBlock::DeviceBlock(const Queue& queue, const EdgeColumns& edges)
    : edges_(queue, rows_of(queue, edges, given_), edges.sender_count, entries_of(edges)),
      graph_edges_(edges.looped_edges > 0 ? edges.looped_edges : entries_of(edges)) {}

DeviceBlock::DeviceBlock(const DeviceBlock& one, int samples)
    : edges_(one.edges_.queue(), interleaved_rows(one.edges_, samples),
             one.sender_count() * samples, one.edges_.longest_column()),
      graph_edges_(one.graph_edges_ * samples) {
  require(one.node_id_count_ == 0, "on a GPU, only a whole graph can have several samples");
}

NodeId DeviceBlock::isolated_receiver() const {
  if (!isolated_receiver_) {
    const Queue& queue = edges_.queue();
    NodeId row = -1;
    Array<NodeId> found;
    queue.upload(&row, found.resize(queue, 1, 1).data, sizeof(row));
    queue.for_each(receiver_count(), FindEmptyRow{by_receiver().view().offsets, found.row(0)});
    queue.download(found.row(0), &row, sizeof(row));
    isolated_receiver_ = row;
  }
  return *isolated_receiver_;
}

void DeviceBlock::confirm(const EdgeColumns& edges) const {
  require(edges.edges == given_.view().cols, "the graph was built from {} edges, not {}",
          given_.view().cols, edges.edges);
  edges_.queue().for_each(edges.edges, ConfirmEdges{edges, given_.row(0)});
}

}  // namespace flashgat::cuda
