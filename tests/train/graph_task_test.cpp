#include <set>

#include "flashgat/threads.h"
#include "flashgat/train.h"
#include "graph/edge_list.h"
#include "support/devices.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

// Small trees whose nodes are interleaved. A graph's class says whether its first feature sums to
// more than 0.
Dataset small_graphs(int count, uint64_t seed = 0) {
  RandomStream random{RandomKey(seed)};
  Dataset data = {.level = Level::graph};
  for (int graph = 0; graph < count; ++graph)
    data.graph_of_node.resize(data.graph_of_node.size() + 1 + random.below(12), graph);
  random.shuffle(std::span(data.graph_of_node));
  const auto nodes = static_cast<NodeId>(data.graph_of_node.size());
  const Matrix<float> features = random_matrix(nodes, 3, seed);
  std::vector<std::vector<NodeId>> members(count);
  std::vector<float> sums(count);
  EdgeList edges;
  for (NodeId node = 0; node < nodes; ++node) {
    std::vector<NodeId>& earlier = members[data.graph_of_node[node]];
    if (!earlier.empty()) edges.add(earlier[random.below(std::ssize(earlier))], node);
    earlier.push_back(node);
    sums[data.graph_of_node[node]] += features(node, 0);
  }
  data.graph = edges.into_graph(nodes);
  data.features = features;
  data.edge_features = random_matrix(data.graph.edge_count(), 2, seed + 1);
  std::vector<int32_t> classes(count);
  std::ranges::transform(sums, classes.begin(), [](float sum) { return sum > 0 ? 1 : 0; });
  data.labels = classes;
  deal_splits(data);
  return data;
}

Recipe small_graph_recipe(const Dataset& data, RecipeSettings settings) {
  settings.merge(RecipeSettings{
      {"heads", "2"}, {"widths", "4"}, {"epochs", "2"}, {"pooling", "mean,sum,max,attention"}});
  return with_settings(load_recipe("", data), settings);
}

// One graph of a set, with its nodes in reverse order.
Dataset graph_alone(const Dataset& all, int32_t graph) {
  std::vector<NodeId> nodes;
  for (auto node = static_cast<NodeId>(all.graph.node_count()); node-- > 0;) {
    if (all.graph_of_node[node] == graph) nodes.push_back(node);
  }
  const auto place = [&](NodeId node) { return std::ranges::find(nodes, node) - nodes.begin(); };
  EdgeList edges;
  std::vector<int32_t> kept;
  for (int32_t edge = 0; edge < all.graph.edge_count(); ++edge) {
    if (all.graph_of_node[all.graph.senders()[edge]] != graph) continue;
    edges.add(place(all.graph.senders()[edge]), place(all.graph.receivers()[edge]));
    kept.push_back(edge);
  }
  return {.graph = edges.into_graph(std::ssize(nodes)),
          .features = select_rows(std::get<Matrix<float>>(all.features), nodes),
          .edge_features = select_rows(all.edge_features, kept)};
}

using GraphTask = OnDevice;
INSTANTIATE_TEST_SUITE_P(Train, GraphTask, each_device(), device_name);

TEST_P(GraphTask, APredictionDependsNeitherOnTheBatchNorOnTheNodesOrder) {
  const Dataset data = small_graphs(uses_gpu() ? 10 : 150);
  for (const char* norm : {"layer", "batch"}) {
    const Model model = Trainer(data, small_graph_recipe(data, {{"norm", norm}})).run().model;
    const Predictor together(model, data, device());
    const Matrix<float> logits = together.logits();
    for (const int32_t graph : {0, 4, 9}) {
      const Predictor alone(model, graph_alone(data, graph));
      EXPECT_THAT(select_rows(logits, std::array{graph}).values(), Near(alone.logits()));
      EXPECT_THAT(select_rows(together.embeddings(std::array{7, graph}), std::array{1}).values(),
                  Near(alone.embeddings()));
    }
    EXPECT_EQ(together.node_embeddings().rows(), data.graph.node_count());
  }
}

TEST_P(GraphTask, ABatchInPartsLearnsAsTheWholeDoes) {
  const Dataset data = small_graphs(uses_gpu() ? 30 : 400);
  const Recipe recipe = small_graph_recipe(data, {{"graphs-per-step", uses_gpu() ? "16" : "200"}});
  set_threads(1);
  const Trained expected = Trainer(data, recipe).run(3);
  set_threads(3);
  const Trained found = Trainer(data, recipe, device()).run(3);
  set_threads(0);
  for (int epoch = 0; epoch < recipe.epochs; ++epoch) {
    EXPECT_NEAR(found.history[epoch].train_loss, expected.history[epoch].train_loss, 1e-4);
    EXPECT_NEAR(found.history[epoch].validation->loss, expected.history[epoch].validation->loss,
                1e-4);
  }
}

TEST_P(GraphTask, SeveralTasksWithMissingLabelsAreScoredByTheirMeanAuc) {
  Dataset data = small_graphs(60);
  Matrix<float> labels = random_matrix(60, 3, 9);
  for (float& label : labels.values()) label = std::abs(label) < 0.2 ? NAN : label > 0 ? 1 : 0;
  for (int graph = 0; graph < 60; ++graph) labels(graph, 1) = 1;  // so it has no AUC
  data.labels = labels;
  deal_splits(data, {.shares = {{1, 2, 2}}});
  const Trained trained =
      Trainer(data, small_graph_recipe(data, {{"epochs", "1"}}), device()).run();
  const Matrix<float> logits = Predictor(trained.model, data).logits();
  double expected = 0;
  for (const int task : {0, 2}) {
    double ordered = 0;
    double pairs = 0;
    for (const int32_t a : data.test) {
      for (const int32_t b : data.test) {
        if (!(labels(a, task) > labels(b, task))) continue;
        ++pairs;
        ordered += logits(a, task) > logits(b, task) ? 1 : 0;
      }
    }
    expected += ordered / pairs / 2;
  }
  EXPECT_NEAR(trained.test->score, expected, 1e-9);
  EXPECT_NEAR(evaluate(trained.model, data, data.test)->score, expected, 1e-9);
}

TEST(GraphTasks, ClassesAndNumbersAreLearnedAndSurviveTheFile) {
  Dataset data = small_graphs(500);
  const Recipe recipe =
      small_graph_recipe(data, {{"epochs", "40"}, {"dropout", "0"}, {"learning-rate", "0.01"}});
  EXPECT_GT(Trainer(data, recipe).run().test->score, 0.9);

  Matrix<float> sizes(500, 1, 1000);
  for (const int32_t graph : data.graph_of_node) ++sizes(graph, 0);
  data.labels = sizes;
  data.regression = true;
  const Trained trained = Trainer(data, recipe).run();
  EXPECT_LT(trained.test->score, 0.6);  // a constant is 3 off
  const TemporaryFolder folder;
  trained.model.save(folder.path() / "model");
  const Model loaded = Model::load(folder.path() / "model");
  EXPECT_EQ(loaded.spec(), trained.model.spec());
  EXPECT_THAT(Predictor(loaded, data).logits(data.test).values(),
              Near(select_rows(sizes, data.test), 3));
}

TEST(GraphTasks, NoEpochOfTheWarmUpIsChosen) {
  const Dataset data = small_graphs(80);  // 64 train, in 4 steps
  const Recipe recipe = small_graph_recipe(data, {{"epochs", "50"},
                                                  {"graphs-per-step", "16"},
                                                  {"warm-up-steps", "40"},
                                                  {"stop", "loss"},
                                                  {"patience", "1"},
                                                  {"learning-rate", "1"}});
  const Trained trained = Trainer(data, recipe).run();
  EXPECT_GE(trained.kept_epoch, 9);
  EXPECT_LT(trained.history.size(), 50);
}

TEST(GraphTasks, TheTestGraphsDoNotReachTheModel) {
  Dataset data = small_graphs(80);
  const Recipe recipe = small_graph_recipe(data, {{"norm", "batch"}});
  const Model expected = Trainer(data, recipe).run().model;
  for (const int32_t graph : data.test) std::get<std::vector<int32_t>>(data.labels)[graph] ^= 1;
  for (NodeId node = 0; node < data.graph.node_count(); ++node) {
    if (std::ranges::count(data.test, data.graph_of_node[node]) > 0)
      std::get<Matrix<float>>(data.features)(node, 1) = 50;
  }
  EXPECT_TRUE(std::ranges::equal(Trainer(data, recipe).run().model.weights().values(),
                                 expected.weights().values()));
}

TEST(GraphTasks, FoldsTestEachGraphOnceAndValidateOnOthers) {
  Dataset data = small_graphs(103);
  std::get<std::vector<int32_t>>(data.labels)[5] = 2;  // a class of one
  for (const int count : {2, 5, 10, 103}) {
    std::multiset<int32_t> tested;
    for (int index = 0; index < count; ++index) {
      deal_splits(data, {7, {index, count}});
      data.check();  // no graph is in two splits
      EXPECT_NEAR(std::ssize(data.test), 103.0 / count, 0.999);
      EXPECT_NEAR(std::ssize(data.validation), 10, 1);
      tested.insert(data.test.begin(), data.test.end());
    }
    EXPECT_EQ(tested.size(), 103);
    EXPECT_EQ(std::set(tested.begin(), tested.end()).size(), 103);
  }
  EXPECT_THAT([&] { deal_splits(data, {0, {0, 104}}); }, FailsWith("from 2 to 103 folds"));
}

TEST(GraphTasks, AnEmptyGraphOrAnEdgeBetweenTwoIsRefused) {
  Dataset data = {.graph = Graph(4, {0, 2}, {1, 3}),
                  .features = random_matrix(4, 1, 0),
                  .labels = std::vector{0, 1, 0},
                  .train = {0},
                  .validation = {2},
                  .graph_of_node = {0, 0, 2, 2},
                  .level = Level::graph};
  const auto prepare = [&] { Trainer(data, load_recipe("", data)); };
  EXPECT_THAT(prepare, FailsWith("graph 1 has no nodes"));
  data.graph_of_node = {0, 1, 2, 2};
  EXPECT_THAT(prepare, FailsWith("joins node 1 of graph 1 to node 0 of graph 0"));
  data.graph_of_node = {0, 0, 2};
  EXPECT_THAT(prepare, FailsWith("graph_of_node has 3 entries"));
}

}  // namespace
}  // namespace flashgat::testing
