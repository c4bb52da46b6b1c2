// Runs and differentiates one layer, and fits it to a target by gradient descent.
#include <flashgat/layer.h>

#include <cstdio>

int main() {
  // Edges 1→0, 2→0 and 0→1, and a loop on each node.
  const flashgat::Graph graph = flashgat::with_self_loops({3, {1, 2, 0}, {0, 0, 1}});
  const std::vector<float> features = {1, 0, 0, 1, 1, 1};
  const std::vector<float> target = {1, -1, 0.5};

  flashgat::Layer layer({.inputs = 2, .heads = 4, .width = 1, .average_heads = true});
  flashgat::LayerPass pass;
  flashgat::Matrix<float> error(3, 1);
  for (int step = 0; step < 500; ++step) {
    pass = layer.forward(graph, {.features = {features.data(), 3, 2}, .return_attention = true});
    for (int node = 0; node < 3; ++node) error(node, 0) = pass.output(node, 0) - target[node];

    const flashgat::LayerGradients gradients = layer.backward(pass, {.output = error});
    for (const flashgat::ParameterShape& shape : parameter_shapes(layer.options())) {
      float* values = layer.parameters()[shape.parameter].data;
      const float* slopes = gradients.parameters()[shape.parameter].data;
      for (int64_t i = 0; i < shape.rows * shape.cols; ++i) values[i] -= 0.3F * slopes[i];
    }
  }

  for (int node = 0; node < 3; ++node) {
    std::printf("node %d: output %.2f, target %.2f\n", node, pass.output(node, 0), target[node]);
  }
  for (int64_t edge = 0; edge < graph.edge_count(); ++edge) {
    std::printf("edge %d→%d: attention %.2f in the first head\n", graph.senders()[edge],
                graph.receivers()[edge], pass.attention(edge, 0));
  }
}
