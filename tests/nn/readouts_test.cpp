#include "nn/readouts.h"

#include "graph/edge_list.h"
#include "support/devices.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

using Numbers = std::vector<double>;
using Formula =
    std::function<Numbers(const Matrix<double>& nodes, const Matrix<double>& parameter)>;

Matrix<double> widened(const Matrix<float>& values) {
  Matrix<double> wide(values.rows(), values.cols());
  std::ranges::copy(values.values(), wide.values().begin());
  return wide;
}

struct ReadoutResults {
  Matrix<float> output;
  Matrix<float> grad_nodes;
  Matrix<float> grad_parameter;
};

// The output by the formula, and the gradients by its central differences.
void expect_as_formula(const Formula& formula, const Matrix<float>& nodes,
                       const Matrix<float>& parameter, const Matrix<float>& upstream,
                       const ReadoutResults& found) {
  std::array<Matrix<double>, 2> inputs = {widened(nodes), widened(parameter)};
  const Numbers expected = formula(inputs[0], inputs[1]);
  EXPECT_THAT(found.output.values(),
              Near(std::vector<float>(expected.begin(), expected.end()), 1e-4));
  for (const int which : {0, 1}) {
    std::vector<float> slopes;
    for (double& value : inputs[which].values()) {
      const auto loss_at = [&, own = value](double step) {
        value = own + step;
        const Numbers output = formula(inputs[0], inputs[1]);
        value = own;
        return std::inner_product(output.begin(), output.end(), upstream.values().begin(), 0.0);
      };
      slopes.push_back(static_cast<float>((loss_at(1e-6) - loss_at(-1e-6)) / 2e-6));
    }
    EXPECT_THAT((which == 0 ? found.grad_nodes : found.grad_parameter).values(),
                Near(slopes, 3e-4));
  }
}

double pooled(Pooling kind, const Numbers& values, const Numbers& gates, double typical_size) {
  const double sum = std::accumulate(values.begin(), values.end(), 0.0);
  if (kind == Pooling::mean) return sum / static_cast<double>(values.size());
  if (kind == Pooling::sum) return sum / typical_size;
  if (kind == Pooling::max) return std::ranges::max(values);
  return std::inner_product(values.begin(), values.end(), gates.begin(), 0.0) /
         std::accumulate(gates.begin(), gates.end(), 0.0);
}

using Readouts = OnDevice;
INSTANTIATE_TEST_SUITE_P(Nn, Readouts, each_backend(), device_name);

TEST_P(Readouts, EveryPoolingEqualsItsFormula) {
  using enum Pooling;
  const std::vector<std::vector<NodeId>> graphs = {{3}, {0, 5, 6, 7, 8, 9, 10}, {1, 2, 4}};
  EdgeList members;
  for (size_t graph = 0; graph < graphs.size(); ++graph) {
    for (const NodeId node : graphs[graph]) members.add(node, static_cast<NodeId>(graph));
  }
  const auto block = backend().place(members.into_graph(11, 3).block());
  for (const auto& [width, kinds] :
       std::vector<std::pair<int, std::vector<Pooling>>>{{3, {max, sum, attention, mean}},
                                                         {19, {mean, max}},
                                                         {32, {attention, sum}},
                                                         {1, {max}}}) {
    const GraphPooling pooling = {kinds, 2.5};
    const Formula formula = [&](const Matrix<double>& nodes, const Matrix<double>& vector) {
      Numbers output;
      for (const std::vector<NodeId>& graph : graphs) {
        Numbers gates;
        for (const NodeId node : graph)
          gates.push_back(std::exp(
              std::inner_product(nodes.row(node), nodes.row(node + 1), vector.row(0), 0.0)));
        for (const Pooling kind : pooling.kinds) {
          for (int64_t c = 0; c < nodes.cols(); ++c) {
            Numbers values;
            for (const NodeId node : graph) values.push_back(nodes(node, c));
            output.push_back(pooled(kind, values, gates, pooling.typical_size));
          }
        }
      }
      return output;
    };
    const Matrix<float> nodes = random_matrix(11, width, 1);
    const Matrix<float> vector = random_matrix(1, width, 2);
    const Matrix<float> upstream = random_matrix(3, width * std::ssize(kinds), 3);
    const Placed<float> placed_nodes(backend(), nodes);
    const Placed<float> placed_vector(backend(), vector);
    const Placed<float> grad_vector(backend(), {1, width});
    GraphReadout readout(backend(), pooling);
    ReadoutResults found = {
        backend().fetch(readout.forward(*block, placed_nodes, placed_vector, true))};
    found.grad_nodes =
        backend().fetch(readout.backward(Placed<float>(backend(), upstream), grad_vector.view()));
    found.grad_parameter = grad_vector.fetch();
    expect_as_formula(formula, nodes, vector, upstream, found);
  }
}

TEST_P(Readouts, EqualMaximaShareOneGradient) {
  const auto block = backend().place(Graph::bipartite(3, 1, {0, 1, 2}, {0, 0, 0}).block());
  const Placed<float> nodes(backend(), matrix(1, {1, 2, 2}));
  GraphReadout readout(backend(), {{Pooling::max}});
  readout.forward(*block, nodes, {}, true);
  EXPECT_THAT(
      backend().fetch(readout.backward(Placed<float>(backend(), matrix(1, {5})), {})).values(),
      Near({0, 5, 0}));
}

TEST_P(Readouts, LinkLogitsEqualTheirFormula) {
  constexpr int kCount = 9;
  const Graph pairs = random_graph(kCount, kCount, 70, 4);
  const auto block = backend().place(pairs.block());
  const Formula formula = [&](const Matrix<double>& nodes, const Matrix<double>& parameter) {
    Numbers logits(pairs.edge_count(), parameter(0, nodes.cols()));
    for (int64_t c = 0; c < nodes.cols(); ++c) {
      double mean = 0;
      for (NodeId node = 0; node < kCount; ++node) mean += nodes(node, c) / kCount;
      for (size_t i = 0; i < logits.size(); ++i) {
        const double a = nodes(pairs.senders()[i], c) - mean;
        const double b = nodes(pairs.receivers()[i], c) - mean;
        logits[i] += a * b + parameter(0, c) * (a + b);
      }
    }
    return logits;
  };
  for (const int width : {1, 5, 20, 64}) {
    const Matrix<float> nodes = random_matrix(kCount, width, 1);
    const Matrix<float> parameter = random_matrix(1, width + 1, 2);
    const Matrix<float> upstream = random_matrix(pairs.edge_count(), 1, 3);
    const Placed<float> placed_nodes(backend(), nodes);
    const Placed<float> placed_parameter(backend(), parameter);
    const Placed<float> grad_parameter(backend(), {1, width + 1});
    LinkReadout readout(backend());
    ReadoutResults found = {
        backend().fetch(readout.forward(*block, placed_nodes.view(), placed_parameter))};
    found.grad_nodes = backend().fetch(
        readout.backward(Placed<float>(backend(), upstream), grad_parameter.view()));
    found.grad_parameter = grad_parameter.fetch();
    expect_as_formula(formula, nodes, parameter, upstream, found);
  }
}

}  // namespace
}  // namespace flashgat::testing
