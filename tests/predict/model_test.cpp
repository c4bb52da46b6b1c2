#include "flashgat/model.h"

#include <cmath>
#include <future>

#include "flashgat/layer.h"
#include "io/archive.h"
#include "io/file.h"
#include "io/ndarray.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

ModelSpec two_layers(int inputs, int heads, int width, int classes) {
  return {
      .layers = {
          in_dialect(
              Dialect::paper,
              {.inputs = inputs, .heads = heads, .width = width, .activation = Activation::elu}),
          in_dialect(Dialect::paper,
                     {.inputs = heads * width, .width = classes, .average_heads = true})}};
}

class SmallModel : public ::testing::Test {
 protected:
  Model model = Model(two_layers(6, 3, 4, 5), 7);
  Graph graph = random_graph(400, 400, 150, 1);
  Matrix<float> x = random_matrix(400, 6, 2);
  TemporaryFolder folder;

  std::string saved() {
    model.save(folder.path() / "model");
    return read_file(folder.path() / "model");
  }
  auto loading(const std::string& bytes) {
    return [path = folder.write("other", bytes)] { Model::load(path); };
  }
};

TEST_F(SmallModel, AFewNodesGetTheirRowsOfTheWholeResult) {
  const Predictor predictor(model, graph, x);
  const std::vector<NodeId> nodes = {399, 7, 0, 7};
  EXPECT_THAT(predictor.logits(nodes).values(), Near(select_rows(predictor.logits(), nodes)));
  EXPECT_EQ(predictor.logits({}).rows(), 0);
  EXPECT_THAT([&] { predictor.logits(std::vector{400}); }, FailsWith("node 400"));
}

TEST_F(SmallModel, OnePredictorServesSeveralThreads) {
  const Predictor predictor(model, graph, x);
  const Matrix<float> all = Predictor(model, graph, x).logits();
  const auto serve = [&](NodeId first) {
    for (NodeId node = first; node < 400; node += 4) {
      EXPECT_THAT(predictor.logits({&node, 1}).values(), Near(select_rows(all, {&node, 1})));
      EXPECT_EQ(predictor.logits(), all);
    }
  };
  std::vector<std::future<void>> callers(4);
  for (NodeId first = 0; first < 4; ++first)
    callers[first] = std::async(std::launch::async, serve, first);
  for (std::future<void>& caller : callers) caller.get();
}

TEST_F(SmallModel, DenseAndSparseStorageGiveTheSameLogits) {
  for (const float cut : {-9.0F, 1.5F}) {
    for (float& value : x.values()) value = value > cut ? value : 0;
    EXPECT_EQ(Predictor(model, graph, to_csr<float>(x)).logits(),
              Predictor(model, graph, x).logits());
  }
}

TEST_F(SmallModel, GivesItsFirstLayersOutputAndAttention) {
  Layer first(model.spec().layers[0]);
  std::ranges::copy(
      model.weights().values().first(Weights<float>({&first.options(), 1}).values().size()),
      first.parameters()[Parameter::weight].data);
  const Predictor predictor(model, graph, x.view());
  const LayerPass expected =
      first.forward(predictor.graph(), {.features = x, .return_attention = true});
  EXPECT_THAT(predictor.embeddings().values(), Near(expected.output));
  EXPECT_THAT(predictor.attention().at(0).values(), Near(expected.attention));
  const std::vector<NodeId> nodes = {5, 0};
  EXPECT_THAT(predictor.embeddings(nodes).values(), Near(select_rows(expected.output, nodes)));
}

TEST(ModelFile, VersionOneStillOpens) {
  const Model model = Model::load(FIXTURES "/model-v1.safetensors");
  EXPECT_EQ(model.spec().class_names, (std::vector<std::string>{"north", "süd"}));
  EXPECT_EQ(model.spec().encoding, (Encoding{true, Neighbours::within_hops, 2, true}));
  const Predictor predictor(model, {3, {1, 2}, {0, 1}}, matrix(2, {1, 2, -3, 1, 0, 5}));
  EXPECT_THAT(predictor.logits().values(),
              Near({1.479079F, 0.228024F, 2.472574F, -0.585447F, 1.888172F, 0.731203F}));
}

TEST(Encoding, DecidesWhichEdgesTheLayersSee) {
  const auto seen = [](const Encoding& encoding) {
    const Model model({.layers = {{.inputs = 1, .width = 1}}, .encoding = encoding});
    return edges_of(Predictor(model, {2, {0, 1, 1}, {0, 0, 0}}, Matrix<float>(2, 1)).graph());
  };
  EXPECT_EQ(seen({}), EdgePairs({{0, 0}, {1, 0}, {0, 1}, {1, 1}}));
  EXPECT_EQ(seen({true}), EdgePairs({{0, 0}, {1, 0}, {1, 1}}));
  EXPECT_EQ(seen({true, Neighbours::given_and_self}), EdgePairs({{1, 0}, {1, 0}, {0, 0}, {1, 1}}));
  EXPECT_EQ(seen({true, Neighbours::given}), EdgePairs({{0, 0}, {1, 0}, {1, 0}}));
}

TEST_F(SmallModel, RefusesFeaturesThatDoNotFit) {
  const auto predicting = [&](const Features& features) {
    return [=, this] { Predictor(model, graph, features); };
  };
  EXPECT_THAT(predicting(random_matrix(400, 7, 0)),
              FailsWith("takes 6 features for each node, but the data has 7"));
  EXPECT_THAT(predicting(random_matrix(9, 6, 0)), FailsWith("9 rows"));
  EXPECT_THAT(predicting(Csr<float>{6, {0, 1}, {6}, {1}}), FailsWith("column 6"));
  x(12, 3) = INFINITY;
  EXPECT_THAT(predicting(x), FailsWith("node 12"));
}

TEST_F(SmallModel, ComesBackWholeFromItsFile) {
  ModelSpec spec = two_layers(6, 2, 3, 2);
  spec.layers[0] = in_dialect(Dialect::pyg, {.inputs = 6,
                                             .receiver_inputs = 6,
                                             .heads = 2,
                                             .width = 3,
                                             .score = Score::gatv2,
                                             .slope = -0.1,
                                             .residual = Residual::linear});
  spec.encoding = {.directed = true, .hops = 2, .normalise_features = true};
  spec.task = Task::multi_label;
  spec.class_names = {"naïve \"one\"", "=2"};
  model = Model(spec, 3);
  const Model loaded = Model::load(folder.write("copy", saved()));
  EXPECT_EQ(loaded.spec(), spec);
  EXPECT_EQ(Predictor(loaded, graph, x).logits(), Predictor(model, graph, x).logits());
}

TEST_F(SmallModel, NoFlippedBitOrCutGoesUnnoticed) {
  const std::string bytes = saved();
  for (size_t at = 0; at < bytes.size(); ++at) {
    if (bytes[at] == ' ') continue;  // the header's padding may be any white space
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    ASSERT_THAT(loading(flipped), FailsWith("other: ")) << "byte " << at;
    ASSERT_THAT(loading(bytes.substr(0, at)), FailsWith("other: ")) << "cut at " << at;
  }
}

TEST_F(SmallModel, EachKindOfBadFileIsNamed) {
  std::string bytes = saved();
  EXPECT_THAT(loading(bytes.substr(0, bytes.size() - 4)), FailsWith("cut short"));
  EXPECT_THAT(loading("id,prediction\n"), FailsWith("not a safetensors file"));
  bytes.back() ^= 1;
  EXPECT_THAT(loading(bytes), FailsWith("checksum"));
  const std::string version = R"("format_version":"3")";
  bytes.replace(bytes.find(version), version.size(), R"("format_version":"9")");
  EXPECT_THAT(loading(bytes), FailsWith("format version 9, but this flashgat reads up to 3"));
}

TEST(Model, GivesEachNodeExactlyOneLoop) {
  Model model({.layers = {{.inputs = 1, .width = 1}}, .encoding = {.directed = true}});
  *model.weights()[0][Parameter::weight].data = 1;
  *model.weights()[0][Parameter::sender_vector].data = 1;
  *model.weights()[0][Parameter::receiver_vector].data = -1;
  EXPECT_THAT(
      Predictor(model, {3, {1, 2, 0, 0}, {0, 0, 1, 0}}, matrix(1, {1, 2, 3})).logits().values(),
      Near({2.575210, 1.549834, 3}));
}

TEST(Model, RefusesLayersThatDoNotFitTogether) {
  ModelSpec spec = two_layers(6, 3, 4, 5);
  spec.layers[1].inputs = 11;
  EXPECT_THAT([&] { const Model model(spec); }, FailsWith<UsageError>("must take 12 inputs"));
}

TEST(Model, TurnsLogitsIntoClassesAndProbabilities) {
  const Matrix<float> logits = matrix(3, {1000, -1000, 1000 + std::log(3.0F)});
  EXPECT_THAT(probabilities(Task::classes, logits).values(), Near({0.25, 0, 0.75}, 1e-4));
  EXPECT_THAT(probabilities(Task::multi_label, logits).values(), Near({1, 0, 1}));
  EXPECT_EQ(predicted_classes(Task::classes, logits.values()), std::vector{2});
  EXPECT_EQ(predicted_classes(Task::multi_label, logits.values()), (std::vector{0, 2}));
}

TEST_F(RealData, ThePapersReleasedModelGivesItsLogits) {
  std::map<std::string, Matrix<float>> golden;
  read_archive(
      folder() / "golden/authors-cora.npz", [](const auto&) { return true; },
      [&](const auto& name, std::string_view bytes) {
        golden[name.stem()] = parse_npy(bytes).to_matrix();
      });
  ModelSpec spec = two_layers(1433, 8, 8, 7);
  spec.encoding.normalise_features = true;
  Model model(spec);
  for (int layer = 0; layer < 2; ++layer) {
    const Parameters<float> ours = model.weights()[layer];
    const auto theirs = [&](const char* name) {
      return golden.at(fmt::format("layer{}.{}", layer, name)).values();
    };
    const MatrixView<float> weight = ours[Parameter::weight];
    const Buffer<float> transposed = theirs("weight");  // [H, C, F]
    for (int64_t at = 0; at < weight.size(); ++at)
      weight(at % weight.rows, at / weight.rows) = transposed[at];
    std::ranges::copy(theirs("att_sender"), ours[Parameter::sender_vector].data);
    std::ranges::copy(theirs("att_receiver"), ours[Parameter::receiver_vector].data);
    std::ranges::copy(theirs("score_bias"), ours[Parameter::score_bias].data);
    std::ranges::copy(theirs("bias"), ours[Parameter::bias].data);
  }
  const Dataset cora = load("cora");
  EXPECT_THAT(Predictor(model, cora.graph, cora.features).logits().values(),
              Near(golden.at("logits"), 1e-4));
}

}  // namespace
}  // namespace flashgat::testing
