#include <cmath>
#include <numeric>

#include "core/random.h"
#include "flashgat/threads.h"
#include "graph/edge_list.h"
#include "support/helpers.h"
#include "train/early_stopping.h"

namespace flashgat::testing {
namespace {

using Classes = std::vector<int32_t>;

std::vector<float> weights_of(const Trained& trained) {
  const std::span<const float> values = trained.model.weights().values();
  return {values.begin(), values.end()};
}

TEST(EarlyStopping, EachRuleKeepsItsOwnEpoch) {
  const auto kept = [](Stop rule) {
    EarlyStopping stopping(rule, 100);
    int epoch = 0;
    int last = 0;
    for (const Evaluation now : {Evaluation{1.0, 0.7}, {1.1, 0.8}, {0.9, 0.75}}) {
      ++epoch;
      if (stopping.keeps(now)) last = epoch;
    }
    return last;
  };
  EXPECT_EQ(std::tuple(kept(Stop::both), kept(Stop::accuracy), kept(Stop::loss)),
            std::tuple(1, 2, 3));
}

TEST(EarlyStopping, ATieOfTheWatchedFigureResetsThePatience) {
  for (const auto& [rule, stops] :
       {std::pair(Stop::both, false), {Stop::accuracy, false}, {Stop::loss, true}}) {
    EarlyStopping stopping(rule, 2);
    for (const double loss : {1.0, 1.1, 1.2}) stopping.keeps({loss, 0.5});
    EXPECT_EQ(stopping.out_of_patience(), stops);
  }
}

class Demo : public ::testing::Test {
 protected:
  Dataset data = load_dataset("demo");
};

TEST_F(Demo, TheGraphClearlyHelps) {
  const double with_graph = Trainer(data, {}).run().test->score;
  EXPECT_GT(with_graph, 0.85);
  EXPECT_LT(Trainer(data, {.hops = 0}).run().test->score, with_graph - 0.15);
}

TEST_F(Demo, ASeedRepeatsBitForBitAndAnotherDiffers) {
  const Trainer trainer(data, {.dialect = Dialect::paper, .epochs = 10});
  EXPECT_EQ(weights_of(trainer.run(4)), weights_of(trainer.run(4)));
  EXPECT_NE(weights_of(trainer.run(4)), weights_of(trainer.run(5)));
}

TEST_F(Demo, OverlappedEpochsEqualThoseOfOneThread) {
  const auto run = [&](int threads, const Recipe& recipe) {
    set_threads(threads);
    const Trained trained = Trainer(data, recipe).run();
    set_threads(0);
    std::vector<double> losses;
    for (const Epoch& epoch : trained.history) {
      losses.insert(losses.end(), {epoch.train_loss, epoch.validation->loss});
    }
    return std::tuple(losses, trained.kept_epoch, weights_of(trained));
  };
  for (const Recipe& recipe : {Recipe{.epochs = 1}, Recipe{.epochs = 16}, Recipe{.epochs = 21},
                               Recipe{.learning_rate = 0.1, .stop = Stop::loss, .patience = 3}}) {
    EXPECT_EQ(run(3, recipe), run(1, recipe));
  }
}

TEST_F(Demo, LabelsOutsideTheTrainingSplitChangeNoWeight) {
  const Recipe recipe = {.layers = 4, .epochs = 5};  // deep enough to run on the whole graph
  const std::vector<float> before = weights_of(Trainer(data, recipe).run());
  auto& labels = std::get<Classes>(data.labels);
  std::fill(labels.begin() + std::ssize(data.train), labels.end(), 0);
  EXPECT_EQ(weights_of(Trainer(data, recipe).run()), before);
}

TEST_F(Demo, AMissingLabelIsAsIfItsNodeWereNotListed) {
  std::get<Classes>(data.labels)[data.train.back()] = -1;
  const std::vector<float> listed = weights_of(Trainer(data, {.epochs = 5}).run());
  data.train.pop_back();
  EXPECT_EQ(weights_of(Trainer(data, {.epochs = 5}).run()), listed);
}

TEST_F(Demo, EarlyStoppingReturnsTheWeightsOfTheBestEpoch) {
  const Trained trained =
      Trainer(data, {.learning_rate = 0.1, .epochs = 5000, .stop = Stop::loss, .patience = 7})
          .run();
  ASSERT_EQ(trained.history.size(), trained.kept_epoch + 8);
  for (const Epoch& epoch : trained.history)
    EXPECT_GE(epoch.validation->loss, trained.validation->loss);
  EXPECT_EQ(evaluate(trained.model, data, data.validation)->loss,
            trained.history[trained.kept_epoch].validation->loss);
}

TEST_F(Demo, RefusesWhatCannotBeTrained) {
  data.validation.clear();
  EXPECT_FALSE(Trainer(data, {.epochs = 1}).run().validation.has_value());
  EXPECT_THAT([&] { Trainer(data, {.stop = Stop::loss}); }, FailsWith("needs validation nodes"));
  for (float& value : std::get<Csr<float>>(data.features).values) value = 3e38F;
  EXPECT_THAT([&] { Trainer(data, {.normalise_features = false}).run(); },
              FailsWith("stopped being finite"));
  data.train.clear();
  EXPECT_THAT([&] { Trainer(data, {}); }, FailsWith("no training node"));
}

// Puts the graphs' nodes into the splits: the last two graphs validate and test.
void split_by_graph(Dataset& data, int graphs) {
  for (NodeId node = 0; node < data.graph.node_count(); ++node) {
    const int graph =
        data.graph_of_node.emplace_back(int64_t{node} * graphs / data.graph.node_count());
    (graph == graphs - 1   ? data.test
     : graph == graphs - 2 ? data.validation
                           : data.train)
        .push_back(node);
  }
}

// Rings of nodes, each labelled with the signs of the sums of its neighbourhood's features.
Dataset rings() {
  constexpr int kGraphs = 9;
  constexpr int kSize = 150;
  const Matrix<float> x = random_matrix(int64_t{kGraphs} * kSize, 3, 0);
  Matrix<float> labels(x.rows(), 3);
  EdgeList edges;
  for (int node = 0; node < x.rows(); ++node) {
    const auto step = [&](int by) { return node / kSize * kSize + (node + by) % kSize; };
    edges.add(node, step(1));
    for (int c = 0; c < 3; ++c)
      labels(node, c) = x(node, c) + x(step(1), c) + x(step(kSize - 1), c) > 0 ? 1 : 0;
    if (node % 11 == 0) labels(node, node % 3) = NAN;
  }
  Dataset data = {.graph = edges.into_graph(x.rows()), .features = x, .labels = labels};
  split_by_graph(data, kGraphs);
  return data;
}

TEST(Inductive, LearnsSeveralLabelsOnGraphsThatItNeverSaw) {
  Dataset data = rings();
  const Recipe recipe = {.layers = 1,
                         .dropout = 0,
                         .normalise_features = false,
                         .learning_rate = 0.05,
                         .epochs = 60,
                         .graphs_per_step = 2};
  const Trained trained = Trainer(data, recipe).run();
  EXPECT_GT(trained.test->score, 0.95);

  for (const NodeId node : data.test) std::get<Matrix<float>>(data.features)(node, 0) = 100;
  EXPECT_EQ(weights_of(Trainer(data, recipe).run()), weights_of(trained));
}

// Brody et al., 2022. Every query sees every entry, and its class is the value of the entry that
// holds its key. GAT ranks the entries alike for all queries, so one head cannot tell.
Dataset dictionaries() {
  constexpr int64_t kKeys = 6;
  constexpr int kGraphs = 200;
  RandomStream random{RandomKey(0)};
  Matrix<float> x(2 * kKeys * kGraphs, 3 * kKeys);  // a query's key, an entry's key, its value
  Classes labels(x.rows(), -1);
  EdgeList edges;
  std::vector<int32_t> values(kKeys);
  std::iota(values.begin(), values.end(), 0);
  for (int64_t first = 0; first < x.rows(); first += 2 * kKeys) {
    random.shuffle(std::span(values));
    for (int64_t key = 0; key < kKeys; ++key) {
      const int64_t entry = first + kKeys + key;
      x(first + key, key) = x(entry, kKeys + key) = x(entry, 2 * kKeys + values[key]) = 1;
      labels[first + key] = values[key];
      for (int64_t query = 0; query < kKeys; ++query) edges.add(entry, first + query);
    }
  }
  Dataset data = {.graph = edges.into_graph(x.rows()), .features = x, .labels = labels};
  split_by_graph(data, 10);
  return data;
}

TEST(DictionaryLookup, Gatv2FitsItAndOneHeadOfGatCannot) {
  // One attention layer, as in that paper. Classes that never occur make it 64 wide.
  Dataset data = dictionaries();
  for (int c = 0; c < 64; ++c) data.class_names.push_back(std::to_string(c));
  const auto fit = [&](Score score) {
    const Recipe recipe = {.score = score,
                           .layers = 1,
                           .residual = Skips::all,
                           .dropout = 0,
                           .directed = true,
                           .normalise_features = false,
                           .learning_rate = 0.01,
                           .l2 = 0,
                           .epochs = 600};
    return Trainer(data, recipe).run().test->score;
  };
  EXPECT_GT(fit(Score::gatv2), 0.99);
  EXPECT_LT(fit(Score::gat), 0.3);
}

TEST_F(RealData, TheDglRecipeReachesItsAccuracyOnCora) {
  const Trainer trainer(load("cora"), {});
  double total = 0;
  for (int seed = 0; seed < 10; ++seed) total += trainer.run(seed).test->score;
  EXPECT_NEAR(total / 10, 0.819, 0.01);
}

}  // namespace
}  // namespace flashgat::testing
