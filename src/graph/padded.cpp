#include "core/check.h"
#include "flashgat/graph.h"
#include "graph/edge_list.h"

namespace flashgat {
namespace {

constexpr float kMaskedOut = -1e9F;

// An adjacency holds no negative number and marks edges above 0; a mask holds no positive number
// and marks edges at 0.
enum class Form { adjacency, bias };

bool marks_edge(float entry, Form form, size_t matrix, int64_t row, int64_t col) {
  const bool adjacency = form == Form::adjacency;
  require(adjacency ? entry >= 0 : entry <= 0, "entry [{}, {}, {}] is {}, but {}", matrix, row, col,
          entry, adjacency ? "an adjacency must be 0 or above" : "a mask must be 0 or below");
  return adjacency ? entry > 0 : entry == 0;
}

Graph read_edges(const PaddedBatch& batch, Form form) {
  const int64_t side = batch.matrices.cols;
  require(batch.matrices.rows == std::ssize(batch.sizes) * side,
          "{} sizes and a side of {} need {} stacked rows, got {}", batch.sizes.size(), side,
          std::ssize(batch.sizes) * side, batch.matrices.rows);
  EdgeList edges;
  for (size_t b = 0; b < batch.sizes.size(); ++b) {
    const int64_t size = batch.sizes[b];
    require(size >= 0 && size <= side, "sizes[{}] must be from 0 to {}, got {}", b, side, size);
    const int64_t first = static_cast<int64_t>(b) * side;
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t j = 0; j < size; ++j) {
        if (marks_edge(batch.matrices(first + i, j), form, b, i, j))
          edges.add(first + j, first + i);
      }
    }
    for (int64_t padding = size; padding < side; ++padding) {
      edges.add(first + padding, first + padding);
    }
  }
  return edges.into_graph(batch.matrices.rows);
}

}  // namespace

Graph from_padded_adjacency(const PaddedBatch& adjacency, int hops) {
  return k_hop(read_edges(adjacency, Form::adjacency), hops);
}

Graph from_padded_bias(const PaddedBatch& bias) { return read_edges(bias, Form::bias); }

Matrix<float> adj_to_bias(const PaddedBatch& adjacency, int hops) {
  const Graph graph = from_padded_adjacency(adjacency, hops);
  Matrix<float> bias(adjacency.matrices.rows, adjacency.matrices.cols, kMaskedOut);
  for_each_edge(graph, [&](NodeId from, NodeId to) { bias(to, from % bias.cols()) = 0; });
  return bias;
}

}  // namespace flashgat
