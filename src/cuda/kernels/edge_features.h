// The small steps around the products that carry edge features into the score and back.
#pragma once

#include "cuda/kernels/attention_backward.h"

namespace flashgat::cuda {

/// GAT: a_e·(W_e f) = f·directions, which spares projecting each edge to H·C. [D, H] threads.
struct EdgeDirections {
  In projection;
  const float* vector;
  float* directions;
  int heads;
  int width;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const float* row = projection.row(i / heads);
    const int64_t first = i % heads * width;
    float sum = 0;
    for (int64_t c = first; c < first + width; ++c) sum += row[c] * vector[c];
    directions[i] = sum;
  }
};

/// [D, H·C] threads.
struct EdgeDirectionsBackward {
  const float* grad_directions;
  const float* vector;
  Out grad_projection;
  int row_width;
  int width;

  FLASHGAT_DEVICE void at(int64_t i) const {
    const int64_t column = i % row_width;
    grad_projection.row(i / row_width)[column] = grad_directions[i / width] * vector[column];
  }
};

/// GATv2: the gradient of W_e f for a run of edges, short enough that it may be stored.
template <class L>
struct ProjectedEdgeGradients {
  AttentionInputs inputs;
  const EdgeEnds* ends;
  const float* grad_scores;
  uint32_t first_edge;
  Out gradients;
  TeamShape shape;
  int64_t tasks;

  FLASHGAT_DEVICE void operator()() const {
    const Team<L> team(shape, tasks);
    const EdgeMath<L, Score::gatv2> math(inputs, team);
    const uint32_t edge = first_edge + team.task;
    const auto scored =
        math.scored(0, 0, math.sender(ends[edge].sender), math.receiver(ends[edge].receiver), edge);
    team.write(grad_scores[team.slot(edge)] * (math.slopes(scored.inner) * math.vector()),
               gradients.row(team.task));
  }
};

}  // namespace flashgat::cuda
