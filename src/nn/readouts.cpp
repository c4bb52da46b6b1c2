#include "nn/readouts.h"

namespace flashgat {

Pool<float> GraphReadout::step(Pooling kind) const {
  return {attention_.block, nodes(), kind, static_cast<float>(1 / pooling_.typical_size)};
}

ConstView<float> GraphReadout::forward(const PlacedBlock& members, ConstView<float> nodes,
                                       ConstView<float> vector, bool for_backward) {
  const int64_t graphs = members.receiver_count();
  const int64_t width = nodes.cols;
  attention_.block = &members;
  attention_.senders = nodes;
  pooled_.resize(backend_, graphs, std::ssize(pooling_.kinds) * width);
  for (int64_t k = 0; k < std::ssize(pooling_.kinds); ++k) {
    const MatrixView<float> out = pooled_.view().col_range(k * width, width);
    if (pooling_.kinds[k] != Pooling::attention) {
      backend_.pool(step(pooling_.kinds[k]), out);
      continue;
    }
    backend_.zero(zeros_.resize(backend_, 1, width));
    attention_.sender_vector = vector;
    attention_.receiver_vector = zeros_;
    attention_.width = static_cast<int>(width);
    attention_.slope = 1;
    record_.for_backward = for_backward;
    backend_.attend(attention_, record_, {attended_.resize(backend_, graphs, width)});
    backend_.copy(attended_, out, Write::overwrite);
  }
  return pooled_;
}

ConstView<float> GraphReadout::backward(ConstView<float> upstream, MatrixView<float> grad_vector) {
  const std::vector<Pooling>& kinds = pooling_.kinds;
  const int64_t width = nodes().cols;
  const MatrixView<float> grad_nodes = grad_nodes_.resize(backend_, nodes().rows, width);
  Write write = Write::overwrite;
  if (const auto found = std::ranges::find(kinds, Pooling::attention); found != kinds.end()) {
    // First, since it can only overwrite.
    backend_.copy(upstream.col_range((found - kinds.begin()) * width, width), attended_.view(),
                  std::exchange(write, Write::accumulate));
    backend_.attend_backward({attention_,
                              record_,
                              {attended_},
                              {.senders = grad_nodes, .sender_vector = grad_vector},
                              scratch_});
  }
  for (int64_t k = 0; k < std::ssize(kinds); ++k) {
    if (kinds[k] == Pooling::attention) continue;
    backend_.pool_backward(
        step(kinds[k]), {pooled().col_range(k * width, width), upstream.col_range(k * width, width),
                         grad_nodes, std::exchange(write, Write::accumulate)});
  }
  return grad_nodes;
}

PairProducts<float> LinkReadout::embed(MatrixView<float> nodes, ConstView<float> parameter) {
  using enum Write;
  shift_ = parameter.col_range(0, nodes.cols);
  backend_.copy(shift_, row_.resize(backend_, 1, nodes.cols), overwrite);
  backend_.column_sums(nodes, -1 / static_cast<float>(nodes.rows), row_.view(), accumulate);
  backend_.copy({row_.row(0), nodes.rows, nodes.cols, 0}, nodes, accumulate);

  backend_.matmul(shift_, shift_.transposed(), scalar_.resize(backend_, 1, 1), overwrite);
  backend_.copy(parameter.col_range(nodes.cols, 1), bias_.resize(backend_, 1, 1), overwrite);
  backend_.column_sums(scalar_, -1, bias_.view(), accumulate);
  return {nullptr, nodes, bias_.row(0)};
}

ConstView<float> LinkReadout::forward(const PlacedBlock& pairs, MatrixView<float> nodes,
                                      ConstView<float> parameter) {
  step_ = embed(nodes, parameter);
  step_.pairs = &pairs;
  backend_.pair_products(step_, logits_.resize(backend_, pairs.edge_count(), 1).data);
  return logits_;
}

ConstView<float> LinkReadout::backward(ConstView<float> upstream,
                                       MatrixView<float> grad_parameter) {
  using enum Write;
  const MatrixView<float> grad_nodes =
      grad_nodes_.resize(backend_, step_.nodes.rows, step_.nodes.cols);
  const MatrixView<float> grad_shift = grad_parameter.col_range(0, shift_.cols);
  const MatrixView<float> grad_bias = grad_parameter.col_range(shift_.cols, 1);
  backend_.pair_products_backward(step_, {upstream.data, grad_nodes, grad_bias.data});

  backend_.column_sums(grad_nodes, 1, grad_shift, overwrite);
  backend_.column_sums(grad_shift, -1 / static_cast<float>(grad_nodes.rows), row_.view(),
                       overwrite);
  backend_.copy({row_.row(0), grad_nodes.rows, grad_nodes.cols, 0}, grad_nodes, accumulate);
  backend_.column_sums(grad_bias, -2, scalar_.view(), overwrite);
  backend_.matmul(scalar_, shift_, grad_shift, accumulate);
  return grad_nodes;
}

}  // namespace flashgat
