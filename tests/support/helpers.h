#pragma once

#include <gmock/gmock.h>

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <string>

#include "core/csr.h"
#include "flashgat/dataset.h"

namespace flashgat::testing {

/// Node 0 is a hub on both sides and the last node has no edges. Loops and duplicates occur.
Graph random_graph(int64_t senders, int64_t receivers, int64_t edges, uint64_t seed);

Matrix<float> random_matrix(int64_t rows, int64_t cols, uint64_t seed);
Matrix<float> matrix(int64_t cols, std::initializer_list<float> values);

template <class T>
Csr<T> to_csr(ConstView<T> dense) {
  return group_by_row<T>(dense.rows, dense.cols, [&](const auto& emit) {
    for (int64_t at = 0; at < dense.size(); ++at) {
      const T value = dense(at / dense.cols, at % dense.cols);
      if (value != 0) emit(at / dense.cols, at % dense.cols, value);
    }
  });
}

using EdgePairs = std::vector<std::pair<NodeId, NodeId>>;
EdgePairs edges_of(const Graph& graph);

/// Matches a container of floats.
inline auto Near(const std::vector<float>& expected, float tolerance = 1e-5F) {
  return ::testing::Pointwise(::testing::FloatNear(tolerance), expected);
}
template <class T>
auto Near(const Matrix<T>& expected, float tolerance = 1e-5F) {
  return Near(std::vector(expected.values().begin(), expected.values().end()), tolerance);
}

/// Matches a callable that throws with these words in its message.
template <class Failure = Error>
auto FailsWith(const std::string& words) {
  return ::testing::ThrowsMessage<Failure>(::testing::HasSubstr(words));
}

/// An empty folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path write(const std::string& name, std::string_view bytes) const;
  int64_t entry_count() const;

 private:
  std::filesystem::path path_;
};

/// Tests of this fixture are skipped unless FLASHGAT_DATA names the folder of real data.
class RealData : public ::testing::Test {
 protected:
  void SetUp() override;
  const std::filesystem::path& folder() const { return folder_; }
  Dataset load(std::string_view name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace flashgat::testing
