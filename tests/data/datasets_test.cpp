#include <cmath>

#include "support/helpers.h"

namespace flashgat::testing {
namespace {

using ::testing::ElementsAre;

std::vector<int64_t> sizes(const Dataset& data) {
  data.check();
  return {data.graph.node_count(), data.graph.edge_count(), data.feature_count(),
          data.class_count(),      std::ssize(data.train),  std::ssize(data.validation),
          std::ssize(data.test)};
}

TEST_F(RealData, CitationSetsHaveTheirPublishedSizes) {
  EXPECT_THAT(sizes(load("cora")), ElementsAre(2708, 10'556, 1433, 7, 140, 500, 1000));
  EXPECT_THAT(sizes(load("citeseer")), ElementsAre(3327, 9104, 3703, 6, 120, 500, 1000));
  EXPECT_THAT(sizes(load("pubmed")), ElementsAre(19'717, 88'648, 500, 3, 60, 500, 1000));
}

TEST_F(RealData, CiteseersGapsHaveNeitherFeaturesNorLabels) {
  const Dataset data = load("citeseer");
  const auto& labels = std::get<std::vector<int32_t>>(data.labels);
  EXPECT_EQ(std::ranges::count(labels, -1), 15);
  for (NodeId node = 0; node < 3327; ++node) {
    EXPECT_EQ(labels[node] < 0, std::get<Csr<float>>(data.features).row_size(node) == 0);
  }
}

TEST_F(RealData, NoPpiEdgeLeavesItsGraph) {
  const Dataset data = load("ppi");
  EXPECT_THAT(sizes(data),
              ElementsAre(56'944, ::testing::Gt(1'500'000), 50, 121, 44'906, 6514, 5524));
  EXPECT_EQ(std::ranges::max(data.graph_of_node), 23);
  for (const auto& [from, to] : edges_of(data.graph))
    ASSERT_EQ(data.graph_of_node[from], data.graph_of_node[to]);
}

TEST(Dataset, RefusesPartsThatDoNotFit) {
  const auto checking = [](void (*spoil)(Dataset&)) {
    return [=] {
      Dataset data = {
          .graph = {3, {}, {}}, .labels = std::vector{0, 1, -1}, .train = {0}, .test = {1}};
      spoil(data);
      data.check();
    };
  };
  EXPECT_NO_THROW(checking([](Dataset&) {})());
  EXPECT_THAT(checking([](Dataset& d) { d.test = {0}; }),
              FailsWith("in the train split and again in the test"));
  EXPECT_THAT(checking([](Dataset& d) { d.test = {3}; }), FailsWith("has node 3"));
  EXPECT_THAT(checking([](Dataset& d) { d.labels = std::vector{0}; }), FailsWith("1 labels"));
  EXPECT_THAT(checking([](Dataset& d) { d.class_names = {"only"}; }), FailsWith("class 1"));
  EXPECT_THAT(checking([](Dataset& d) {
                d.labels = matrix(1, {0, NAN, 2});
              }),
              FailsWith("label value 2"));
}

}  // namespace
}  // namespace flashgat::testing
