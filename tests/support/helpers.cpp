#include "support/helpers.h"

#include <cstdlib>
#include <fstream>
#include <random>

#include "core/random.h"
#include "graph/edge_list.h"

namespace flashgat::testing {

namespace fs = std::filesystem;

Graph random_graph(int64_t senders, int64_t receivers, int64_t edges, uint64_t seed) {
  RandomStream random(RandomKey(seed).derive(1));
  const auto pick = [&](int64_t count) {
    return random.uniform() < 0.2 ? 0 : random.below(std::max<int64_t>(count - 1, 1));
  };
  EdgeList list;
  for (int64_t edge = 0; edge < edges && senders > 0 && receivers > 0; ++edge) {
    const int64_t sender = pick(senders);
    list.add(sender, pick(receivers));
  }
  return list.into_graph(senders, receivers);
}

Matrix<float> random_matrix(int64_t rows, int64_t cols, uint64_t seed) {
  RandomStream random(RandomKey(seed).derive(2));
  Matrix<float> values(rows, cols);
  for (float& value : values.values()) value = static_cast<float>(random.normal());
  return values;
}

Matrix<float> matrix(int64_t cols, std::initializer_list<float> values) {
  return Matrix<float>({values.begin(), std::ssize(values) / cols, cols});
}

EdgePairs edges_of(const Graph& graph) {
  EdgePairs pairs;
  for_each_edge(graph, [&](NodeId from, NodeId to) { pairs.emplace_back(from, to); });
  return pairs;
}

TemporaryFolder::TemporaryFolder()
    : path_(fs::temp_directory_path() /
            fmt::format("flashgat-test-{:08x}", std::random_device()())) {
  fs::create_directory(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

fs::path TemporaryFolder::write(const std::string& name, std::string_view bytes) const {
  fs::path file = path_ / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << bytes;
  return file;
}

int64_t TemporaryFolder::entry_count() const {
  return std::distance(fs::directory_iterator(path_), fs::directory_iterator());
}

void RealData::SetUp() {
  const char* folder = std::getenv("FLASHGAT_DATA");
  if (folder == nullptr) GTEST_SKIP() << "FLASHGAT_DATA is not set";
  folder_ = folder;
}

Dataset RealData::load(std::string_view name) const {
  // By path, so that a missing file is never downloaded.
  const std::string file = name == "ppi" ? "ppi/ppi.zip" : fmt::format("planetoid/ind.{}.x", name);
  return load_dataset((folder_ / file).string());
}

}  // namespace flashgat::testing
