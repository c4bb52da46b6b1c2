#include "data/planetoid.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/csr.h"
#include "core/text.h"
#include "graph/edge_list.h"
#include "io/file.h"
#include "io/pickled_data.h"

namespace flashgat {
namespace {

constexpr std::array kParts = {"x", "y", "allx", "ally", "tx", "ty", "graph", "test.index"};
constexpr int64_t kValidationNodes = 500;

std::vector<NodeId> parse_test_index(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::vector<NodeId> nodes;
  int64_t line_number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++line_number;
    if (line.empty()) continue;
    nodes.push_back(parse_number<NodeId>(line).value_or(-1));
    require(nodes.back() >= 0, "line {} must hold one node number, got {}", line_number,
            excerpt(line));
  }
  return nodes;
}

// The rows of x and y, allx and ally, or tx and ty.
struct Rows {
  Csr<float> features;
  Matrix<float> one_hot;

  int64_t count() const { return features.rows(); }
  int32_t class_of(int64_t row) const {
    const std::span<const float> values(one_hot.row(row), one_hot.cols());
    const auto largest = std::ranges::max_element(values);
    return *largest > 0 ? static_cast<int32_t>(largest - values.begin()) : -1;
  }
};

// allx holds the first nodes, of which x repeats those for training. Row k of tx is node
// test.index[k]. Nodes in between, as Citeseer has, get no features and no label.
class Reader {
 public:
  Reader(const std::filesystem::path& folder, std::string_view name)
      : prefix_(folder / fmt::format("ind.{}.", name)),
        known_(read_rows("allx", "ally")),
        train_(read_rows("x", "y")),
        test_(read_rows("tx", "ty")),
        test_nodes_(parse_file(path("test.index"), parse_test_index)),
        neighbours_(parse_file(path("graph"), unpickle_integer_lists)) {}

  Dataset read() const {
    check_sizes();
    const int64_t nodes = count_nodes();
    Dataset data = {.graph = graph(nodes), .features = features(nodes), .labels = labels(nodes)};
    for (int64_t c = 0; c < known_.one_hot.cols(); ++c)
      data.class_names.push_back(std::to_string(c));
    data.train.resize(train_.count());
    std::iota(data.train.begin(), data.train.end(), 0);
    data.validation.resize(std::min(kValidationNodes, known_.count() - train_.count()));
    std::iota(data.validation.begin(), data.validation.end(), train_.count());
    data.test = test_nodes_;
    std::ranges::sort(data.test);
    const auto twice = std::ranges::adjacent_find(data.test);
    if (twice != data.test.end()) fail("{}: node {} is listed twice", path("test.index"), *twice);
    return data;
  }

 private:
  std::string path(const char* part) const { return prefix_ + part; }

  Rows read_rows(const char* features, const char* labels) const {
    Rows rows = {parse_file(path(features), unpickle_csr),
                 parse_file(path(labels), unpickle_matrix)};
    require(rows.one_hot.rows() == rows.count(), "{} has {} rows, but {} has {}", path(features),
            rows.count(), path(labels), rows.one_hot.rows());
    return rows;
  }

  void check_sizes() const {
    for (const auto& [rows, part] : {std::pair(&train_, "x"), std::pair(&test_, "tx")}) {
      require(rows->features.cols == known_.features.cols &&
                  rows->one_hot.cols() == known_.one_hot.cols(),
              "{} goes with {} features and {} classes, but {} with {} and {}", path(part),
              rows->features.cols, rows->one_hot.cols(), path("allx"), known_.features.cols,
              known_.one_hot.cols());
    }
    require(train_.count() <= known_.count(), "{} has more rows than {}", path("x"), path("allx"));
    require(std::ssize(test_nodes_) == test_.count(), "{} lists {} nodes, but {} has {} rows",
            path("test.index"), test_nodes_.size(), path("tx"), test_.count());
  }

  int64_t count_nodes() const {
    const int64_t limit = std::max(neighbours_.keys, known_.count() + test_.count());
    int64_t nodes = known_.count();
    for (const NodeId node : test_nodes_) {
      require(node >= known_.count() && node < limit,
              "{}: test nodes must be from {} to {}, got {}", path("test.index"), known_.count(),
              limit - 1, node);
      nodes = std::max<int64_t>(nodes, node + 1);
    }
    return nodes;
  }

  Graph graph(int64_t nodes) const {
    EdgeList edges;
    for (const auto& [node, neighbour] : neighbours_.pairs) {
      require(std::min(node, neighbour) >= 0 && std::max(node, neighbour) < nodes,
              "{}: the edge from {} to {} does not fit the {} nodes of the other files",
              path("graph"), node, neighbour, nodes);
      if (node != neighbour) edges.add(node, neighbour);
    }
    return symmetrise(edges.into_graph(nodes));
  }

  Csr<float> features(int64_t nodes) const {
    return group_by_row<float>(nodes, known_.features.cols, [&](const auto& emit) {
      for_each_entry(known_.features, emit);
      for_each_entry(test_.features, [&](int64_t row, int64_t column, float value) {
        emit(test_nodes_[row], column, value);
      });
    });
  }

  std::vector<int32_t> labels(int64_t nodes) const {
    std::vector<int32_t> classes(nodes, -1);
    for (int64_t row = 0; row < known_.count(); ++row) classes[row] = known_.class_of(row);
    for (int64_t row = 0; row < test_.count(); ++row)
      classes[test_nodes_[row]] = test_.class_of(row);
    return classes;
  }

  std::string prefix_;
  Rows known_;
  Rows train_;
  Rows test_;
  std::vector<NodeId> test_nodes_;
  IntegerLists neighbours_;
};

}  // namespace

std::vector<std::string> planetoid_files(std::string_view name) {
  std::vector<std::string> files;
  files.reserve(kParts.size());
  for (const char* part : kParts) files.push_back(fmt::format("ind.{}.{}", name, part));
  return files;
}

std::string planetoid_name(std::string_view file_name) {
  const std::vector<std::string_view> words = split(file_name, '.');
  if (words.size() < 3) return "";
  const std::vector<std::string> files = planetoid_files(words[1]);
  return std::ranges::find(files, file_name) != files.end() ? std::string(words[1]) : "";
}

Dataset read_planetoid(const std::filesystem::path& folder, std::string_view name) {
  Dataset data = Reader(folder, name).read();
  data.name = name == "cora_v2" ? "cora" : name;  // DGL's name for it
  return data;
}

}  // namespace flashgat
