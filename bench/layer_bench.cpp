// Times one layer, forward and backward, on a workload that workloads.py has written.
// Usage: layer_bench FOLDER gat|gatv2|floor
#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "flashgat/layer.h"
#include "floor.h"
#include "io/file.h"
#include "io/ndarray.h"

namespace flashgat::bench {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

Matrix<float> read_matrix(const fs::path& folder, std::string_view name) {
  return parse_npy(read_file(folder / fmt::format("{}.npy", name))).to_matrix();
}

std::vector<NodeId> read_ids(const fs::path& file) {
  const Buffer<int64_t> ids = parse_npy(read_file(file)).to_integers();
  return {ids.begin(), ids.end()};
}

// The same rule as in timing.py.
template <class Step>
double median_ms(const Step& step) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (const int seconds : {1, 2}) {  // a warm-up, then the measurement
    times.clear();
    const Clock::time_point end = Clock::now() + std::chrono::seconds(seconds);
    while (Clock::now() < end || std::ssize(times) < 2 * seconds - 1) {
      const Clock::time_point start = Clock::now();
      step();
      times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
    }
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// About a thousand values, evenly spaced, for comparison with the peers.
std::vector<float> sample(const Matrix<float>& matrix) {
  std::vector<float> values;
  const size_t step = matrix.values().size() / 1000 | 1;
  for (size_t at = 0; at < matrix.values().size(); at += step)
    values.push_back(matrix.values()[at]);
  return values;
}

Json run(const fs::path& folder, std::string_view kind) {
  const Matrix<float> features = read_matrix(folder, "features");
  const Graph graph(features.rows(), read_ids(folder / "senders.npy"),
                    read_ids(folder / "receivers.npy"));
  const Matrix<float> vector = read_matrix(folder, "sender_vector");  // [H, C]
  if (kind == "floor") {
    Floor floor(graph, features, vector.view().size());
    return {{"ms", median_ms([&] { floor.run(); })}};
  }

  const int inputs = static_cast<int>(features.cols());
  Layer layer(in_dialect(Dialect::dgl, {.inputs = inputs,
                                        .receiver_inputs = kind == "gatv2" ? inputs : 0,
                                        .heads = static_cast<int>(vector.rows()),
                                        .width = static_cast<int>(vector.cols()),
                                        .score = kind == "gatv2" ? Score::gatv2 : Score::gat}));
  for (const ParameterShape& shape : parameter_shapes(layer.options())) {
    if (shape.name.ends_with("bias")) continue;
    std::ranges::copy(read_matrix(folder, shape.name).values(),
                      layer.parameters()[shape.parameter].data);
  }
  const Matrix<float> upstream = read_matrix(folder, "upstream");
  LayerPass pass;
  LayerGradients gradients;
  const double ms = median_ms([&] {
    pass = layer.forward(graph, {features}, std::move(pass));
    gradients = layer.backward(pass, {upstream}, std::move(gradients));
  });
  return {{"ms", ms}, {"output", sample(pass.output)}, {"gradient", sample(gradients.features)}};
}

}  // namespace
}  // namespace flashgat::bench

int main(int argc, char** argv) try {
  flashgat::require(argc == 3, "usage: layer_bench FOLDER gat|gatv2|floor");
  std::cout << flashgat::bench::run(argv[1], argv[2]) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
