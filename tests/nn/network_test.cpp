#include "nn/network.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "graph/edge_list.h"
#include "nn/dialects.h"
#include "support/devices.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

constexpr int kNodes = 600;

// Paths of six nodes with a few chords, so that fields stay small.
Graph thin_graph(uint64_t seed) {
  RandomStream random{RandomKey(seed)};
  EdgeList edges;
  for (int node = 1; node < kNodes; ++node)
    edges.add(node % 6 == 0 ? random.below(kNodes) : node - 1, node);
  return with_self_loops(symmetrise(edges.into_graph(kNodes)));
}

// The logits of the targets, then the weights' gradients for a loss on those.
std::vector<float> step(const Backend<float>& backend, std::span<const LayerOptions> layers,
                        const NetworkInput& input) {
  Weights<float> weights(layers);
  for (size_t i = 0; i < layers.size(); ++i) initialise(layers[i], RandomKey(i), weights[i]);
  const auto placed = backend.share<float>(weights.values());
  NetworkPass pass(backend, layers);
  const Matrix<float> logits =
      backend.fetch(pass.forward({weights, placed.get()}, input, RandomKey(5)));

  std::vector<float> results;
  Matrix<float> upstream(logits.rows(), logits.cols());
  for (const NodeId row : input.target_rows) {
    for (int64_t c = 0; c < logits.cols(); ++c) {
      results.push_back(logits(row, c));
      upstream(row, c) += static_cast<float>(results.size() % 5) / 50;
    }
  }
  const Placed<float> gradients(backend, {1, std::ssize(weights.values())});
  pass.backward(Placed<float>(backend, upstream), {weights, gradients.view().data});
  std::ranges::copy(gradients.fetch().values(), std::back_inserter(results));
  return results;
}

void compare_pruned_with_whole(Device device, uint16_t seed) {
  const Dialect dialect = *rc::gen::element(Dialect::dgl, Dialect::pyg, Dialect::paper);
  const Score score = *rc::gen::element(Score::gat, Score::gatv2, Score::constant);
  const Residual residual = *rc::gen::element(Residual::none, Residual::linear);
  const int depth = *rc::gen::element(1, 2, 3);
  std::vector<LayerOptions> layers;
  for (int i = 0, inputs = 40; i < depth; ++i, inputs = 12) {
    layers.push_back(in_dialect(dialect, {.inputs = inputs,
                                          .receiver_inputs = score == Score::gatv2 ? inputs : 0,
                                          .heads = 3,
                                          .width = 4,
                                          .score = score,
                                          .feature_dropout = 0.3,
                                          .attention_dropout = 0.3,
                                          .message_dropout = 0.2,
                                          .residual = residual,
                                          .average_heads = i == depth - 1,
                                          .activation = Activation::elu}));
  }
  Matrix<float> x = random_matrix(kNodes, 40, seed);
  for (float& value : x.values()) value = value > 1 ? value - 1 : 0;
  const Graph graph = thin_graph(seed);
  const std::vector<NodeId> targets = {seed % kNodes, 17, 400, 17, 3};

  const NetworkData on_cpu(open_backend({}), graph, NodeFeatures(x));
  const std::vector<float> expected = step(on_cpu.backend(), layers, on_cpu.whole(depth, targets));
  for (const NodeFeatures& features : {NodeFeatures(x), NodeFeatures(to_csr<float>(x))}) {
    const NetworkData data(open_backend(device), graph, features);
    const NetworkInput pruned = data.around(depth, targets);
    RC_ASSERT(pruned.output_rows() <= 4);
    RC_ASSERT(::testing::Value(step(data.backend(), layers, pruned), Near(expected, 1e-4)));
  }
}

using Network = OnDevice;
INSTANTIATE_TEST_SUITE_P(Nn, Network, each_device(), device_name);

TEST_P(Network, PrunedAndSparseEqualWholeAndDenseOnTheCpu) {
  rc::detail::checkGTest([&](uint16_t seed) { compare_pruned_with_whole(device(), seed); });
}

}  // namespace
}  // namespace flashgat::testing
