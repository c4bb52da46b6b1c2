// What only a GPU does: building graphs, sharing out hubs and replaying epochs.
#include <numeric>
#include <thread>

#include "flashgat/train.h"
#include "support/devices.h"
#include "support/helpers.h"
#include "support/reference.h"

namespace flashgat::testing {
namespace {

class cuda : public NeedsGpu<::testing::Test> {
 protected:
  const Device gpu = {0};

  static bool emulated() { return gpu_names()[0] == "emulation"; }
};

template <class Id>
std::shared_ptr<const PlacedBlock> build(const GpuBackend& backend, const Graph& graph,
                                         const Graph* looped = nullptr) {
  Matrix<Id> pairs(graph.edge_count(), 2);
  for (int64_t edge = 0; edge < pairs.rows(); ++edge) {
    pairs(edge, 0) = graph.senders()[edge];
    pairs(edge, 1) = graph.receivers()[edge];
  }
  const Placed<Id> placed(backend, pairs);
  const Id* ids = placed.view().data;
  const EdgeColumns columns = {{ids, 2, sizeof(Id) == 8},
                               {ids + 1, 2, sizeof(Id) == 8},
                               pairs.rows(),
                               graph.sender_count(),
                               graph.receiver_count(),
                               looped != nullptr,
                               looped != nullptr ? looped->edge_count() : 0};
  auto block = backend.build(columns);
  backend.confirm(*block, columns);
  return block;
}

TEST_F(cuda, AGraphBuiltOnTheGpuHasTheHostsEdgesAndIds) {
  const auto backend = open_gpu(0);
  for (const auto& [senders, receivers, edges] :
       {std::tuple(1, 1, 0), {9, 4, 0}, {16, 16, 50}, {31, 40, 200}, {64, 33, 3000}}) {
    for (const int samples : {1, 3}) {
      CaseShape shape = {.options = {.inputs = 3,
                                     .heads = 2,
                                     .width = 4,
                                     .attention_dropout = 0.3,
                                     .allow_zero_in_degree = true},
                         .senders = senders,
                         .receivers = receivers,
                         .edges = edges,
                         .samples = samples,
                         .receiver_features = true,
                         .edge_weights = true};
      const LayerCase plain = random_case(shape);
      const auto block = build<int32_t>(*backend, plain.graph);
      EXPECT_EQ(differences(run_layer(*backend, plain, Storage::dense, block),
                            reference::run(plain), 3e-5),
                "")
          << shape;
      EXPECT_EQ(plain.graph.block()->by_receiver().row_size(block->isolated_receiver()), 0);

      const Graph looped = with_self_loops(plain.graph);
      shape.edges = static_cast<int>(looped.edge_count());
      LayerCase with_loops = random_case(shape);
      with_loops.graph = looped;
      const auto looped_block = build<int64_t>(*backend, plain.graph, &looped);
      EXPECT_EQ(differences(run_layer(*backend, with_loops, Storage::dense, looped_block),
                            reference::run(with_loops), 3e-5),
                "")
          << shape;
      EXPECT_EQ(looped_block->isolated_receiver() < 0, looped.block()->isolated_receiver() < 0);
    }
  }
}

TEST_F(cuda, AHubWithAMillionNeighboursKeepsItsPrecision) {
  constexpr int kNodes = 1'000'001;
  std::vector<NodeId> senders(kNodes - 1);
  std::iota(senders.begin(), senders.end(), 1);
  const Graph star(kNodes, senders, std::vector<NodeId>(kNodes - 1, 0));
  Model model({{{.inputs = 1, .width = 1, .allow_zero_in_degree = true}},
               {.directed = true, .neighbours = Neighbours::given}});
  *model.weights()[0][Parameter::weight].data = 0.3;
  EXPECT_NEAR(Predictor(model, star, Matrix<float>(kNodes, 1, 1), gpu).logits()(0, 0), 0.3, 3e-5);
}

TEST_F(cuda, ANanReachesTheNodesThatSeeItAndNoOthers) {
  LayerCase given = random_case({.options = {.inputs = 2, .heads = 2, .width = 4},
                                 .senders = 3,
                                 .receivers = 3,
                                 .returns_attention = false});
  given.graph = Graph(3, {0, 0, 1, 2, 1, 2}, {0, 1, 1, 1, 2, 2});
  given.values["senders"](0, 0) = NAN;  // the row that idle lanes read
  const Matrix<double> out = run_layer(*open_gpu(0), given).at("output");
  EXPECT_TRUE(std::isnan(out(1, 0)));
  EXPECT_TRUE(std::isfinite(out(2, 0)));
}

void expect_the_cpus_history(const Dataset& data, const Recipe& recipe, Device gpu) {
  const Trained expected = Trainer(data, recipe).run(3);
  const Trainer trainer(data, recipe, gpu);
  const Trained got = trainer.run(3);
  ASSERT_EQ(got.history.size(), expected.history.size());
  for (size_t i = 0; i < got.history.size(); ++i) {
    EXPECT_NEAR(got.history[i].train_loss, expected.history[i].train_loss, 1e-4) << i;
    EXPECT_NEAR(got.history[i].validation.value_or(Evaluation()).loss,
                expected.history[i].validation.value_or(Evaluation()).loss, 1e-4)
        << i;
  }
  EXPECT_EQ(got.kept_epoch, expected.kept_epoch);
  EXPECT_NEAR(got.test->loss, expected.test->loss, 1e-4);
  EXPECT_NEAR(evaluate(got.model, data, data.test, gpu)->loss, got.test->loss, 1e-6);
  EXPECT_TRUE(
      std::ranges::equal(trainer.run(3).model.weights().values(), got.model.weights().values()));
}

// Six graphs side by side, with features that are mostly zeros or not at all.
Dataset small_graphs(bool sparse, bool multi_label) {
  constexpr int kNodes = 120;
  std::vector<Graph> graphs;
  graphs.reserve(6);
  for (int i = 0; i < 6; ++i) graphs.push_back(random_graph(kNodes / 6, kNodes / 6, 90, i));
  Matrix<float> x = random_matrix(kNodes, 30, 1);
  for (float& value : x.values()) value = sparse && value < 1.2F ? 0 : value;
  Dataset data = {.graph = batch(graphs), .features = x};
  std::vector<int32_t> classes;
  Matrix<float> targets(kNodes, 3);
  for (NodeId node = 0; node < kNodes; ++node) {
    targets(node, classes.emplace_back(node % 3)) = node % 7 == 0 ? NAN : 1;
    const int graph = data.graph_of_node.emplace_back(node * 6 / kNodes);
    (graph < 4 ? data.train : graph == 4 ? data.validation : data.test).push_back(node);
  }
  data.labels = multi_label ? Labels(targets) : Labels(classes);
  return data;
}

TEST_F(cuda, ReplayedEpochsFollowTheCpusAndRepeatBitForBit) {
  expect_the_cpus_history(small_graphs(true, false), {.epochs = 21}, gpu);
  expect_the_cpus_history(
      small_graphs(true, false),
      {.dialect = Dialect::paper, .output_heads = 2, .epochs = 10, .stop = Stop::loss}, gpu);
  Dataset unvalidated = small_graphs(false, false);
  unvalidated.validation.clear();
  expect_the_cpus_history(unvalidated, {.score = Score::gatv2, .epochs = 6}, gpu);
}

TEST_F(cuda, StepsOfAFewGraphsFollowTheCpus) {
  expect_the_cpus_history(small_graphs(false, true),
                          {.dialect = Dialect::paper,
                           .layers = 3,
                           .heads = {2},
                           .residual = Skips::middle,
                           .epochs = 4,
                           .graphs_per_step = 2},
                          gpu);
}

TEST_F(cuda, TheRecipesForTablesFollowTheCpus) {
  const auto recipe = [](const char* name, RecipeSettings settings) {
    settings.insert({{"epochs", "5"}, {"layers", "2"}, {"activation", "elu"}, {"stop", "loss"}});
    return with_settings(load_recipe(name, ""), settings);
  };
  Dataset data = small_graphs(false, false);
  for (int32_t& label : std::get<0>(data.labels)) label %= 2;
  data.edge_weights = Matrix<float>(data.graph.edge_count(), 1, 0.5);
  data.edge_features = random_matrix(data.graph.edge_count(), 2, 0);
  expect_the_cpus_history(data, recipe("general", {{"class-weights", "true"}}), gpu);
  expect_the_cpus_history(data, recipe("deep", {}), gpu);
  data.labels = random_matrix(data.graph.node_count(), 1, 0);
  data.regression = true;
  expect_the_cpus_history(data, recipe("general", {{"label-input", "always"}}), gpu);
}

TEST_F(cuda, APredictorGivesTheCpusResultsToSeveralThreads) {
  const Dataset data = small_graphs(true, false);
  const Model model = Trainer(data, {.epochs = 3}).run().model;
  const Predictor expected(model, data.graph, data.features);
  const Predictor got(model, data.graph, data.features, gpu);
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (NodeId node = 0; node < 3; ++node) {
    threads.emplace_back([&, nodes = std::vector{node, node + 50}] {
      EXPECT_THAT(got.logits(nodes).values(), Near(expected.logits(nodes)));
      EXPECT_THAT(got.embeddings().values(), Near(expected.embeddings()));
      EXPECT_THAT(got.attention()[1].values(), Near(expected.attention()[1]));
    });
  }
}

TEST_F(cuda, AMissingGpuAndAShortageOfMemoryAreExplained) {
  EXPECT_THAT([] { open_gpu(99); }, FailsWith("no cuda:99"));
  if (emulated()) return;
  const auto backend = open_gpu(0);
  EXPECT_THAT([&] { backend->allocate(4'000'000'000'000); }, FailsWith("4000000 MB were needed"));
  EXPECT_EQ(Placed<float>(*backend, matrix(1, {5})).fetch()(0, 0), 5);
}

}  // namespace
}  // namespace flashgat::testing
