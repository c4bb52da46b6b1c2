#include <map>
#include <set>

#include "flashgat/train.h"
#include "graph/edge_list.h"
#include "support/devices.h"
#include "support/helpers.h"
#include "train/link_examples.h"

namespace flashgat::testing {
namespace {

using Pair = std::pair<NodeId, NodeId>;

// Each edge's ends are alike modulo `groups`, and it is listed in both directions.
Graph grouped_graph(int nodes, int pairs, int groups) {
  RandomStream random{RandomKey(nodes)};
  EdgeList edges;
  for (int i = 0; i < pairs; ++i) {
    const int64_t a = random.below(nodes);
    const int64_t b = random.below(nodes / groups) * groups + a % groups;
    edges.add(a, b);
    edges.add(b, a);
  }
  return edges.into_graph(nodes);
}

std::set<Pair> both_ways(const Graph& graph) {
  const EdgePairs edges = edges_of(symmetrise(graph));
  return {edges.begin(), edges.end()};
}

Recipe link_recipe(const Dataset& data, const RecipeSettings& settings) {
  return with_settings(load_recipe("", data), settings);
}

TEST(Links, OnARandomGraphNothingIsPredicted) {
  for (const int pairs : {2500, 15'000}) {
    for (const Features& features : {Features(), Features(random_matrix(250, 32, 1))}) {
      Dataset data = link_dataset(grouped_graph(250, pairs, 1), features);
      deal_splits(data, {.shares = {{6, 0, 4}}});
      // With no dropout and no stopping, it learns by heart all that it is shown.
      const Recipe recipe = link_recipe(data, {{"epochs", "150"},
                                               {"stop", "never"},
                                               {"hidden-links", "0"},
                                               {"dropout", "0"},
                                               {"input-dropout", "0"},
                                               {"l2", "0"}});
      const Trained trained = Trainer(data, recipe).run();
      EXPECT_GT(evaluate(trained.model, data, data.train)->score, 0.6);
      EXPECT_NEAR(trained.test->score, 0.5, 0.04);
      for (const Figure& figure : report(trained.model, data, data.test))
        EXPECT_NEAR(figure.model, figure.constant, 0.04) << figure.name;
    }
  }
}

TEST(Links, NoDirectionOrCopyOfAHeldOutPairIsVisible) {
  Dataset data = link_dataset(Graph(20, {0, 1, 0, 1, 2, 3}, {1, 0, 1, 2, 3, 2}));
  data.edge_features = matrix(1, {0, 1, 2, 3, 4, 5});
  data.train = {3};
  data.validation = {5};
  data.test = {0};
  const VisibleGraph visible(data);
  EXPECT_EQ(edges_of(visible.raw().graph), (EdgePairs{{1, 2}}));
  EXPECT_THAT(Matrix<float>(visible.raw().edge_features).values(), Near({3}));

  // With its loop, each end of that one edge has the degree 2, and every other node 1.
  const Model model = Trainer(data, link_recipe(data, {{"epochs", "1"}})).run().model;
  EXPECT_NEAR(model.spec().encoding.log_degree->mean, std::log(2) / 10, 1e-9);

  data.train = {1, 3};
  EXPECT_THAT([&] { data.check(); }, FailsWith("keep both directions of a pair in one split"));
}

TEST(Links, NegativesAreUniformNonEdgesAndScoringHasItsOwn) {
  const Dataset data = link_dataset(grouped_graph(30, 200, 1));
  const std::set<Pair> known = both_ways(data.graph);
  const NonEdges non_edges(data);
  std::map<Pair, NonEdges::Pool> pool_of;
  std::map<Pair, int> counts;
  for (const NonEdges::Pool pool : {NonEdges::Pool::training, NonEdges::Pool::scoring}) {
    NonEdges::Drawer drawer(non_edges, pool, RandomKey(1));
    for (const NodeId node : non_edges.firsts()) {
      Buffer<NodeId> others;
      drawer.draw(node, 30 * 400, others);
      for (const NodeId other : others) {
        ++counts[{node, other}];
        ASSERT_EQ(pool_of.try_emplace(std::minmax(node, other), pool).first->second, pool);
      }
    }
  }
  for (NodeId a = 0; a < 30; ++a) {
    for (NodeId b = 0; b < 30; ++b) {
      const bool free = a != b && !known.contains({a, b});
      EXPECT_NEAR((counts[{a, b}]), free ? 400 : 0, free ? 90 : 0);
    }
  }
}

TEST(Links, AGraphWithoutNonEdgesIsRefused) {
  const Dataset data = link_dataset(k_hop(grouped_graph(12, 60, 1), 12));
  EXPECT_THAT([&] { Trainer(data, load_recipe("", data)); }, FailsWith("nearly every pair"));
}

TEST(Links, TopLinksAreTheBestOfAllNewPairs) {
  const Graph one_sided = grouped_graph(700, 3000, 7);
  for (const bool bipartite : {false, true}) {
    const Dataset data = link_dataset(one_sided, {}, bipartite);
    const Trained trained = Trainer(data, link_recipe(data, {{"epochs", "100"}})).run();
    EXPECT_GT(trained.test->score, 0.8);
    EXPECT_EQ(evaluate(trained.model, data, data.test)->score, trained.test->score);

    const std::set<Pair> known = both_ways(data.graph);
    const Predictor predictor(trained.model, data);
    const std::vector<NodeId> asked = {699, 0, static_cast<NodeId>(data.graph.node_count() - 2)};
    const std::vector<Link> top = predictor.top_links(5, asked);
    ASSERT_EQ(top.size(), 15);
    for (size_t i = 0; i < asked.size(); ++i) {
      std::vector<NodeId> others;
      for (NodeId other = 0; other < data.graph.node_count(); ++other) {
        const bool may_link = bipartite ? other / 700 != asked[i] / 700 : other != asked[i];
        if (may_link && !known.contains({asked[i], other})) others.push_back(other);
      }
      std::vector<float> logits =
          predictor.link_logits(std::vector(others.size(), asked[i]), others);
      EXPECT_EQ(predictor.top_links(10'000, std::array{asked[i]}).size(), others.size());
      std::ranges::sort(logits, std::greater());
      for (size_t rank = 0; rank < 5; ++rank) {
        const Link link = top[5 * i + rank];
        EXPECT_THAT(others, ::testing::Contains(link.neighbour));
        EXPECT_NEAR(link.logit, logits[rank], 1e-4);
        EXPECT_NEAR(predictor.link_logits(std::array{link.neighbour}, std::array{link.node})[0],
                    link.logit, 1e-4);
      }
    }
    EXPECT_THAT([&] { predictor.logits(); }, FailsWith("scores pairs"));
  }
}

using LinkTask = OnDevice;
INSTANTIATE_TEST_SUITE_P(Train, LinkTask, each_device(), device_name);

TEST_P(LinkTask, KnownAnswer) {
  const ModelSpec spec = {
      .task = Task::multi_label, .metric = Metric::roc_auc, .level = Level::link};
  const Targets targets(backend(), spec, matrix(1, {1, 1, 0, 0}));
  const Placed<LossTotals> totals(backend(), {1, 1});
  targets.score(backend(), Placed<float>(backend(), matrix(1, {0.9, 0.4, 0.5, 0.1})),
                totals.view().data);
  EXPECT_EQ(targets.evaluation(totals.fetch()(0, 0)).score, 0.75);
}

TEST_P(LinkTask, ResumesAndAgreesWithTheCpu) {
  const Dataset data = link_dataset(grouped_graph(40, 100, 4));
  const Recipe recipe = link_recipe(data, {{"epochs", "3"},
                                           {"input-width", "8"},
                                           {"heads", "2"},
                                           {"widths", "4"},
                                           {"embedding-width", "6"}});
  const Trained expected = Trainer(data, recipe).run(2);
  const TemporaryFolder folder;
  const Trainer trainer(data, recipe, device());
  EXPECT_TRUE(
      trainer
          .run({.seed = 2, .interrupted = [] { return true; }, .checkpoint = folder.path() / "run"})
          .interrupted);
  const Trained found =
      trainer.run({.seed = 2, .checkpoint = folder.path() / "run", .resume = true});
  EXPECT_NEAR(found.history[2].train_loss, expected.history[2].train_loss, 1e-4);
  EXPECT_NEAR(found.history[2].validation->loss, expected.history[2].validation->loss, 1e-4);
  EXPECT_THAT(Predictor(found.model, data, device()).embeddings().values(),
              Near(Predictor(found.model, data).embeddings(), 1e-4));
}

}  // namespace
}  // namespace flashgat::testing
