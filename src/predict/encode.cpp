#include "predict/encode.h"

#include <cmath>

#include "device/device.h"

namespace flashgat {
namespace {

std::span<const float> stored_row(ConstView<float> dense, int64_t row) {
  return {dense.row(row), static_cast<size_t>(dense.cols)};
}
std::span<const float> stored_row(const Csr<float>& sparse, int64_t row) {
  return std::span(sparse.values).subspan(sparse.offsets[row], sparse.row_size(row));
}
int64_t column_at(ConstView<float> /*dense*/, int64_t /*row*/, size_t position) {
  return static_cast<int64_t>(position);
}
int64_t column_at(const Csr<float>& sparse, int64_t row, size_t position) {
  return row_indices(sparse, row)[position];
}
int64_t checked_rows(ConstView<float> dense) {
  require(!dense.column_major, "features must be row-major");
  return dense.rows;
}
int64_t checked_rows(const Csr<float>& sparse) {
  check_csr(sparse);
  return sparse.rows();
}

// Calls emit(row, column, value) for the non-zeros, in order.
template <class Stored, class Emit>
void for_each_feature(const Stored& stored, int64_t rows, bool normalise, const Emit& emit) {
  for (int64_t row = 0; row < rows; ++row) {
    const std::span<const float> values = stored_row(stored, row);
    double total = 0;
    for (const float value : values) total += std::abs(value);
    require(std::isfinite(total), "node {} has a feature that is NaN or infinite", row);
    const double scale = normalise ? 1 / total : 1;
    for (size_t at = 0; at < values.size(); ++at) {
      if (values[at] == 0) continue;
      emit(row, column_at(stored, row, at), static_cast<float>(values[at] * scale));
    }
  }
}

template <class Stored>
NodeFeatures encode_features(const ModelSpec& spec, const Stored& stored, int64_t nodes) {
  const LayerOptions& first = spec.layers.front();
  const int64_t rows = checked_rows(stored);
  const int64_t width = stored.cols;
  require(width == first.inputs, "the model takes {} features for each node, but the data has {}",
          first.inputs, width);
  require(rows == nodes, "the graph has {} nodes, but the features have {} rows", nodes, rows);
  if constexpr (std::is_same_v<Stored, ConstView<float>>) {  // so that zeros are read only once
    if (const auto sparse = cpu_backend<float>().compress(stored, kDensestSparse)) {
      return encode_features(spec, *sparse, nodes);
    }
  }
  const auto visit = [&](const auto& emit) {
    for_each_feature(stored, rows, spec.encoding.normalise_features, emit);
  };
  double non_zeros = 0;
  visit([&](int64_t, int64_t, float) { ++non_zeros; });
  if (first.residual != Residual::identity &&
      non_zeros <= kDensestSparse * static_cast<double>(nodes * width)) {
    return NodeFeatures(group_by_row<float>(nodes, width, visit));
  }
  Matrix<float> dense(nodes, width);
  visit([&](int64_t row, int64_t column, float value) { dense(row, column) += value; });
  return NodeFeatures(std::move(dense));
}

Graph encode_edges(const Encoding& encoding, const Graph& given) {
  Graph graph = encoding.directed ? given : symmetrise(given);
  if (encoding.neighbours == Neighbours::within_hops) return k_hop(graph, encoding.hops);
  if (encoding.neighbours == Neighbours::given_and_self) return with_self_loops(graph);
  return graph;
}

}  // namespace

NetworkData encode(const ModelSpec& spec, const Graph& graph, const Features& features,
                   Device device) {
  auto backend = open_backend(device);
  NodeFeatures encoded = std::visit(
      [&](const auto& stored) {
        return encode_features(spec, stored_view(stored), graph.node_count());
      },
      features);
  return {std::move(backend), encode_edges(spec.encoding, graph), std::move(encoded)};
}

}  // namespace flashgat
