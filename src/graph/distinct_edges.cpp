// Sorts edges by receiver and sender and drops the duplicates. A counting sort over all receivers
// would miss the cache at each edge, so the edges are first dealt into buckets that fit it.
#include "graph/distinct_edges.h"

#include <atomic>
#include <bit>

#include "core/csr.h"

namespace flashgat {
namespace {

struct Edge {
  NodeId sender;
  NodeId receiver;
};

struct Wanted {
  bool both_directions = false;
  bool loops = false;
};

// Each bucket holds the edges of 2^shift receivers.
struct Buckets {
  int shift = 0;
  std::vector<int64_t> starts;
  Buffer<Edge> edges;

  int count() const { return static_cast<int>(starts.size()) - 1; }
};

Buckets deal(const Graph& graph, Wanted wanted) {
  constexpr int64_t kEdgesInCache = 1 << 14;
  constexpr int64_t kMostBuckets = 1 << 11;
  const std::span<const NodeId> senders = graph.senders();
  const std::span<const NodeId> receivers = graph.receivers();
  const int64_t nodes = graph.receiver_count();
  const int64_t aim = std::clamp<int64_t>(2 * graph.edge_count() / kEdgesInCache, 1, kMostBuckets);
  const auto shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(nodes / aim)));
  const int tasks = std::min(threads(), task_count(8 * graph.edge_count()));
  Matrix<int64_t> cursors(tasks,
                          (nodes >> shift) + 1 + 8);  // 8 keep the rows off each other's lines
  const auto sweep = [&](const auto& visit) {
    parallel_for(tasks, [&](int task) {
      int64_t* cursor = cursors.row(task);
      const auto add = [&](NodeId from, NodeId to) {
        visit(Edge{from, to}, cursor[int64_t{to} >> shift]++);
      };
      const Range mine = share(graph.edge_count(), task, tasks);
      for (int64_t edge = mine.begin; edge < mine.end; ++edge) {
        add(senders[edge], receivers[edge]);
        if (wanted.both_directions) add(receivers[edge], senders[edge]);
      }
      const Range loops = share(wanted.loops ? nodes : 0, task, tasks);
      for (auto node = static_cast<NodeId>(loops.begin); node < loops.end; ++node) add(node, node);
    });
  };
  sweep([](Edge, int64_t) {});
  Buckets buckets = {shift, {0}};
  for (int64_t bucket = 0, total = 0; bucket <= nodes >> shift; ++bucket) {
    for (int task = 0; task < tasks; ++task) total += std::exchange(cursors(task, bucket), total);
    buckets.starts.push_back(total);
  }
  buckets.edges.resize(buckets.starts.back());
  sweep([out = buckets.edges.data()](Edge edge, int64_t at) { out[at] = edge; });
  return buckets;
}

// A stable counting sort by the lowest `bits` of a field, a digit at a time.
void sort_by(NodeId Edge::*field, int bits, std::span<Edge>& edges, std::span<Edge>& spare) {
  constexpr int kLongestDigit = 11;
  for (int done = 0, passes = (bits + kLongestDigit - 1) / kLongestDigit; passes > 0; --passes) {
    const int length = (bits - done + passes - 1) / passes;
    const auto digit = [=](const Edge& edge) { return edge.*field >> done & ((1 << length) - 1); };
    std::array<int64_t, 1 << kLongestDigit> places;
    std::fill_n(places.begin(), 1 << length, 0);
    for (const Edge& edge : edges) ++places[digit(edge)];
    std::exclusive_scan(places.begin(), places.begin() + (1 << length), places.begin(), int64_t{0});
    for (const Edge& edge : edges) spare[places[digit(edge)]++] = edge;
    std::swap(edges, spare);
    done += length;
  }
}

Graph distinct_edges(const Graph& graph, Wanted wanted) {
  Buckets buckets = deal(graph, wanted);
  const auto sender_bits =
      static_cast<int>(std::bit_width(static_cast<uint64_t>(graph.sender_count())));
  const int tasks = std::min(threads(), task_count(20 * std::ssize(buckets.edges)));
  std::vector<int64_t> ends(buckets.count() + 1);
  std::atomic<int> claimed = 0;
  parallel_for(tasks, [&](int) {
    Buffer<Edge> room;
    for (int bucket = claimed++; bucket < buckets.count(); bucket = claimed++) {
      Edge* home = buckets.edges.data() + buckets.starts[bucket];
      std::span<Edge> edges(home, buckets.edges.data() + buckets.starts[bucket + 1]);
      room.resize(edges.size());
      std::span<Edge> spare = room;
      sort_by(&Edge::sender, sender_bits, edges, spare);
      sort_by(&Edge::receiver, std::min(buckets.shift, 31), edges, spare);
      int64_t kept = 0;
      Edge last = {-1, -1};
      for (const Edge edge : edges) {
        home[kept] = edge;
        kept += edge.sender != last.sender || edge.receiver != last.receiver ? 1 : 0;
        last = edge;
      }
      ends[bucket + 1] = kept;
    }
  });
  std::partial_sum(ends.begin(), ends.end(), ends.begin());

  std::array<std::vector<NodeId>, 2> sides;
  parallel_for(std::min(tasks, 2), [&](int task) {
    for (int side = task; side < 2; side += std::min(tasks, 2)) {
      std::vector<NodeId>& ids = sides[side];
      ids.reserve(ends.back());
      prefer_huge_pages(ids.data(), ends.back() * sizeof(NodeId));
      for (int bucket = 0; bucket < buckets.count(); ++bucket) {
        const Edge* edges = buckets.edges.data() + buckets.starts[bucket];
        ids.resize(ends[bucket + 1]);
        std::transform(edges, edges + ends[bucket + 1] - ends[bucket], ids.begin() + ends[bucket],
                       [=](Edge edge) { return side == 0 ? edge.sender : edge.receiver; });
      }
    }
  });
  return Graph::bipartite(graph.sender_count(), graph.receiver_count(), std::move(sides[0]),
                          std::move(sides[1]));
}

}  // namespace

Graph merge_duplicates(const Graph& graph) { return distinct_edges(graph, {}); }

Graph symmetrise(const Graph& graph) {
  graph.node_count();  // refuses a bipartite graph
  return distinct_edges(graph, {.both_directions = true});
}

Graph neighbours_and_self(const Graph& graph, bool both_directions) {
  graph.node_count();
  return distinct_edges(graph, {both_directions, true});
}

}  // namespace flashgat
