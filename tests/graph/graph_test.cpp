#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "graph/receptive_field.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

using ::testing::ElementsAre;

constexpr float kOff = -1e9F;

TEST(Graph, RefusesEdgesThatDoNotFit) {
  EXPECT_THAT([] { Graph(3, {0, 3}, {1, 1}); }, FailsWith("edge 1 has sender 3"));
  EXPECT_THAT([] { Graph(3, {0}, {-1}); }, FailsWith("receiver -1"));
  EXPECT_THAT([] { Graph(3, {0, 1}, {1}); }, FailsWith("2 senders and 1 receivers"));
  EXPECT_THAT([] { Graph(int64_t{1} << 40, {}, {}); }, FailsWith("node count"));
  EXPECT_THAT([] { symmetrise(Graph::bipartite(2, 3, {}, {})); }, FailsWith("bipartite"));
}

TEST(Graph, SelfLoopsReplaceThoseThatExistAndComeLast) {
  EXPECT_EQ(edges_of(with_self_loops({3, {2, 1, 1, 0}, {0, 1, 1, 1}})),
            (EdgePairs{{2, 0}, {0, 1}, {0, 0}, {1, 1}, {2, 2}}));
  EXPECT_EQ(edges_of(with_self_loops(Graph::bipartite(1, 3, {0}, {2}))),
            (EdgePairs{{0, 2}, {0, 0}}));
}

TEST(Graph, MergingAndSymmetrisingSortByReceiver) {
  const Graph graph(3, {2, 0, 2, 1}, {0, 1, 0, 0});
  EXPECT_EQ(edges_of(merge_duplicates(graph)), (EdgePairs{{1, 0}, {2, 0}, {0, 1}}));
  EXPECT_EQ(edges_of(symmetrise(graph)), (EdgePairs{{1, 0}, {2, 0}, {0, 1}, {0, 2}}));
}

TEST(Graph, BatchingShiftsEachGraphPastTheLast) {
  const std::vector<Graph> graphs = {{2, {0}, {1}}, {1, {}, {}}, {3, {2, 0}, {0, 1}}};
  EXPECT_EQ(batch(graphs).node_count(), 6);
  EXPECT_EQ(edges_of(batch(graphs)), (EdgePairs{{0, 1}, {5, 3}, {3, 4}}));
}

RC_GTEST_PROP(Graph, KHopHoldsEachPairWithAShortPathOnce, (uint16_t seed)) {
  constexpr int kNodes = 25;
  const Graph graph = random_graph(kNodes, kNodes, 30, seed);
  std::set<std::pair<NodeId, NodeId>> reached;  // (receiver, sender)
  for (NodeId node = 0; node < kNodes; ++node) reached.emplace(node, node);
  for (int hops = 0; hops <= 3; ++hops) {
    EdgePairs expected;
    for (const auto& [to, from] : reached) expected.emplace_back(from, to);
    RC_ASSERT(edges_of(k_hop(graph, hops)) == expected);
    for (const auto& [via, to] : expected) {
      for (const auto& [from, next] : edges_of(graph)) {
        if (next == via) reached.emplace(to, from);
      }
    }
  }
}

class Padded : public ::testing::Test {
 protected:
  // A path 0←1←2, then a pair whose padding holds rubbish.
  Matrix<float> adjacency = matrix(3, {0, 1, 0, 0, 0, 0.5, 0, 0, 0, 0, 0, 7, 1, 0, -7, 7, 7, 7});
  std::vector<int64_t> sizes = {3, 2};
};

TEST_F(Padded, MasksAllowWhatIsWithinReachAndPaddingSeesItself) {
  EXPECT_EQ(adj_to_bias({adjacency, sizes}, 1), matrix(3, {0, 0, kOff, kOff, 0, 0, kOff, kOff, 0, 0,
                                                           kOff, kOff, 0, 0, kOff, kOff, kOff, 0}));
  EXPECT_EQ(adj_to_bias({adjacency, sizes}, 2)(0, 2), 0);
}

TEST_F(Padded, AMaskGivesBackTheGraphThatItCameFrom) {
  const Matrix<float> masks = adj_to_bias({adjacency, sizes}, 2);
  EXPECT_EQ(edges_of(from_padded_bias({masks, sizes})),
            edges_of(from_padded_adjacency({adjacency, sizes}, 2)));
}

TEST_F(Padded, ZerosAreNoEdgesAsAnAdjacencyAndAllEdgesAsAMask) {
  const Matrix<float> zeros(6, 3);
  EXPECT_EQ(from_padded_adjacency({zeros, sizes}).edge_count(), 6);
  EXPECT_EQ(from_padded_bias({zeros, sizes}).edge_count(), 9 + 4 + 1);
}

TEST_F(Padded, RefusesANegativeEntryAndABadSize) {
  sizes[1] = 3;
  EXPECT_THAT(
      [&] {
        from_padded_adjacency({adjacency, sizes});
      },
      FailsWith("entry [1, 1, 2] is -7"));
  sizes[1] = 4;
  EXPECT_THAT([&] { from_padded_adjacency({adjacency, sizes}); }, FailsWith("sizes[1]"));
}

TEST(ReceptiveField, HoldsOnlyWhatReachesTheTargets) {
  const Graph path = with_self_loops({9, {1, 2, 3, 4, 5, 6, 7, 8}, {0, 1, 2, 3, 4, 5, 6, 7}});
  const std::vector<NodeId> target = {3};
  const ReceptiveField field = receptive_field(path, target, 2);
  EXPECT_THAT(std::vector(field.input_nodes().begin(), field.input_nodes().end()),
              ElementsAre(3, 4, 5));
  EXPECT_EQ(field.blocks[0]->edge_count(), 4);
  EXPECT_THAT(field.blocks[1]->by_receiver().values, ElementsAre(3, 11));  // the graph's edge ids

  const std::vector<NodeId> most = {0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(receptive_field(path, most, 2).blocks[0], path.block());
}

}  // namespace
}  // namespace flashgat::testing
