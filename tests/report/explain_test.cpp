#include "flashgat/explain.h"

#include <map>

#include "core/text.h"
#include "graph/edge_list.h"
#include "report/principal_components.h"
#include "support/devices.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

// A ring with chords, large enough for receptive fields to be cut from it.
Dataset ring_with_values(int nodes) {
  EdgeList edges;
  for (int node = 0; node < nodes; ++node) {
    edges.add((node + 1) % nodes, node);
    if (node % 3 == 0) edges.add((node + 5) % nodes, node);
  }
  Dataset data = {.graph = edges.into_graph(nodes), .features = random_matrix(nodes, 4, 1)};
  std::vector<int32_t> classes(nodes);
  for (int node = 0; node < nodes; ++node) classes[node] = node % 3;
  data.labels = classes;
  data.edge_features = random_matrix(data.graph.edge_count(), 2, 2);
  deal_splits(data);
  return data;
}

Model briefly_trained(const Dataset& data, RecipeSettings settings = {}) {
  settings.merge(
      RecipeSettings{{"epochs", "3"}, {"input-width", "6"}, {"heads", "2"}, {"widths", "4"}});
  return Trainer(data, with_settings(load_recipe("general", data), settings)).run().model;
}

Dataset without_edge(Dataset data, NodeId a, NodeId b) {
  EdgeList edges;
  std::vector<int32_t> kept;
  int32_t edge = 0;
  for_each_edge(data.graph, [&](NodeId sender, NodeId receiver) {
    if (std::minmax(sender, receiver) != std::minmax(a, b)) {
      edges.add(sender, receiver);
      kept.push_back(edge);
    }
    ++edge;
  });
  data.graph = edges.into_graph(data.graph.node_count());
  data.edge_features = select_rows(data.edge_features, kept);
  return data;
}

using AttentionRows =
    std::map<std::array<int, 4>, std::vector<float>>;  // by source, target, layer and head

AttentionRows exported(const Predictor& predictor, const AttentionChoice& choice) {
  std::string text;
  write_attention(predictor, {}, choice, [&](std::string_view piece) { text += piece; });
  AttentionRows rows;
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  for (const std::string_view line : std::span(lines).subspan(1)) {
    std::vector<float> cells;
    for (const std::string_view cell : split(line, ','))
      cells.push_back(parse_number<float>(cell).value());
    std::array<int, 4> key = {};
    std::copy_n(cells.begin(), 4, key.begin());
    EXPECT_TRUE(rows.try_emplace(key, cells.begin() + 4, cells.end()).second);
  }
  return rows;
}

using Export = OnDevice;
INSTANTIATE_TEST_SUITE_P(Report, Export, each_device(), device_name);

TEST_P(Export, EqualsTheLayersAttentionAndSumsToOne) {
  for (const bool weighted : {false, true}) {
    Dataset data = ring_with_values(40);
    if (weighted) data.edge_weights = random_matrix(data.graph.edge_count(), 1, 5);
    const Predictor predictor(briefly_trained(data), data, device());
    const std::vector<Matrix<float>> layers = predictor.attention();
    const AttentionRows all = exported(predictor, {});
    const EdgePairs edges = edges_of(predictor.graph());
    ASSERT_EQ(all.size(), edges.size() * 4);
    std::map<std::array<int, 3>, double> sums;
    for (const auto& [key, values] : all) {
      const auto edge = std::ranges::find(edges, std::pair(key[0], key[1])) - edges.begin();
      EXPECT_NEAR(values[0] * (weighted ? values.at(1) : 1), layers[key[2]](edge, key[3]), 1e-6);
      sums[{key[1], key[2], key[3]}] += values[0];
    }
    for (const auto& sum : sums) EXPECT_NEAR(sum.second, 1, 1e-6);

    const AttentionRows some = exported(predictor, {{9, 3, 9}, 2});
    EXPECT_EQ(some.size(), 2 * 2 * 4);
    for (const auto& row : some) {
      EXPECT_THAT(row.second, Near(all.at(row.first)));
      const auto is_stronger = [&](const auto& other) {
        return std::equal(row.first.begin() + 1, row.first.end(), other.first.begin() + 1) &&
               other.second[0] > row.second[0] + 1e-5;
      };
      EXPECT_LT(std::ranges::count_if(all, is_stronger), 2);
    }
  }
}

TEST(Explain, AChangeIsThatOfPredictingAgainWithoutTheEdge) {
  Dataset of_graphs = ring_with_values(12);
  of_graphs.level = Level::graph;
  of_graphs.labels = matrix(1, {7});
  of_graphs.regression = true;
  of_graphs.train = {0};
  of_graphs.validation = of_graphs.test = {};
  const std::vector<std::tuple<Dataset, RecipeSettings, int32_t, size_t>> cases = {
      {ring_with_values(90), {}, 6, 3},
      {ring_with_values(90), {{"directed", "true"}, {"score", "gatv2"}, {"layers", "3"}}, 6, 2},
      {ring_with_values(9), {{"norm", "batch"}, {"layers", "1"}}, 6, 3},
      {of_graphs, {{"stop", "never"}}, 0, 32}};
  for (const auto& [data, settings, example, count] : cases) {
    const Model model = briefly_trained(data, settings);
    const Explanation found = explain(Predictor(model, data), example);
    const auto value = [&, example = example](const Dataset& some) {
      return probabilities(model.spec().task, Predictor(model, some).logits())(example,
                                                                               found.output);
    };
    EXPECT_NEAR(found.value, value(data), 1e-5);
    ASSERT_EQ(found.edges.size(), count);
    EXPECT_GT(std::abs(found.edges[0].change.value()), 1e-4);
    for (const Influence& edge : found.edges)
      EXPECT_NEAR(edge.change.value(),
                  value(without_edge(data, edge.sender, edge.receiver)) - value(data), 1e-5);
  }
}

TEST(Explain, RolloutIsTheProductOfTheLayersAttention) {
  const Dataset data = ring_with_values(60);
  const Predictor predictor(briefly_trained(data), data);
  std::vector<double> expected(60);
  expected[21] = 1;
  for (const int layer : {1, 0}) {
    const Matrix<float> attention = predictor.attention()[layer];
    const std::vector<double> later = expected;
    for (double& share : expected) share /= 2;  // the residual's half
    int edge = 0;
    for_each_edge(predictor.graph(), [&](NodeId sender, NodeId receiver) {
      expected[sender] += later[receiver] * (attention(edge, 0) + attention(edge, 1)) / 4;
      ++edge;
    });
  }
  double total = 0;
  for (const Rollout& one : explain(predictor, 21).rollout) {
    EXPECT_NEAR(one.share, expected[one.node], 1e-6);
    total += one.share;
  }
  EXPECT_NEAR(total, 1, 1e-6);
}

TEST(Explain, EntropyIsOneForUniformAttentionAndNearZeroForAChoice) {
  const LayerOptions layer = {.inputs = 1, .heads = 2, .width = 1, .slope = 1};
  Model model({{layer}, {.directed = true}});
  const Parameters<float> parameters = model.weights()[0];
  std::ranges::copy(std::array{1, 1}, parameters[Parameter::weight].data);
  std::ranges::copy(std::array{0, 1}, parameters[Parameter::sender_vector].data);
  const Entropies found = attention_entropy(
      Predictor(model, Graph(3, {1, 2}, {0, 0}), matrix(1, {0, 0, std::log(98.0F)})));
  EXPECT_NEAR(found[0][0].mean, 1, 1e-6);
  EXPECT_NEAR(found[0][1].mean, -(0.02 * std::log(0.01) + 0.98 * std::log(0.98)) / std::log(3),
              1e-5);
  EXPECT_EQ(found[0][1].histogram[2], 1);
}

TEST(Explain, PrincipalComponentsFindAPlaneAmongMoreColumns) {
  // (5, 5, 5) ± 3·(0.6, 0.8, 0) and ± (0, 0, 1)
  const PrincipalComponents found =
      principal_components(matrix(3, {6.8, 7.4, 5, 3.2, 2.6, 5, 5, 5, 6, 5, 5, 4}));
  Matrix<float> sizes = found.places;
  for (float& value : sizes.values()) value = std::abs(value);
  EXPECT_THAT(sizes.values(), Near({3, 0, 3, 0, 0, 1, 0, 1}, 1e-4));
  EXPECT_NEAR(found.shares[0], 0.9, 1e-5);
  EXPECT_THAT(principal_components(matrix(1, {2, 2})).places.values(), Near({0, 0, 0, 0}));
}

}  // namespace
}  // namespace flashgat::testing
