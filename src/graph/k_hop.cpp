#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/check.h"
#include "core/parallel.h"
#include "flashgat/graph.h"
#include "graph/block.h"

namespace flashgat {
namespace {

constexpr int64_t kMaxEdges = int64_t{1} << 31;

// Breadth-first search against the edges' direction.
class Search {
 public:
  Search(const Adjacency& incoming, int hops)
      : incoming_(incoming), hops_(hops), seen_from_(incoming.rows(), -1) {}

  std::vector<NodeId>& reach(NodeId receiver) {
    found_.assign(1, receiver);
    seen_from_[receiver] = receiver;
    size_t next = 0;
    for (int hop = 0; hop < hops_ && next < found_.size(); ++hop) {
      for (const size_t level_end = found_.size(); next < level_end; ++next) {
        for (const NodeId sender : row_indices(incoming_, found_[next])) {
          if (std::exchange(seen_from_[sender], receiver) != receiver) found_.push_back(sender);
        }
      }
    }
    return found_;
  }

 private:
  const Adjacency& incoming_;
  int hops_;
  std::vector<NodeId> seen_from_;
  std::vector<NodeId> found_;
};

template <class Visit>
void for_each_neighbourhood(const Adjacency& incoming, int hops, const Visit& visit) {
  const int tasks = std::min(threads(), task_count(incoming.entries() * 50));
  parallel_for(tasks, [&](int task) {
    Search search(incoming, hops);
    for (int64_t node = task; node < incoming.rows(); node += tasks) {
      visit(static_cast<NodeId>(node), search.reach(static_cast<NodeId>(node)));
    }
  });
}

}  // namespace

Graph k_hop(const Graph& graph, int hops) {
  require<UsageError>(hops >= 0, "k_hop: hops must not be negative, got {}", hops);
  const int64_t nodes = graph.node_count();
  const Adjacency& incoming = graph.block()->by_receiver();

  // Counting first lets a result that is too large be refused before it takes any memory.
  std::vector<int64_t> offsets(nodes + 1, 0);
  std::atomic<int64_t> total = 0;
  for_each_neighbourhood(incoming, hops, [&](NodeId node, const std::vector<NodeId>& found) {
    offsets[node + 1] = std::ssize(found);
    require((total += std::ssize(found)) <= kMaxEdges,
            "the {}-hop graph has more than {} edges; use fewer hops", hops, kMaxEdges);
  });
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<NodeId> senders(offsets.back());
  std::vector<NodeId> receivers(offsets.back());
  for_each_neighbourhood(incoming, hops, [&](NodeId node, std::vector<NodeId>& found) {
    std::sort(found.begin(), found.end());
    std::copy(found.begin(), found.end(), senders.begin() + offsets[node]);
    std::fill_n(receivers.begin() + offsets[node], found.size(), node);
  });
  return {nodes, std::move(senders), std::move(receivers)};
}

}  // namespace flashgat
