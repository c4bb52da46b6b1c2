#include "flashgat/dataset.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/csr.h"

namespace flashgat {
namespace {

void check_labels(const std::vector<int32_t>& classes, int64_t nodes, int64_t class_count,
                  bool numbers) {
  require(!numbers, "the labels of a regression must be a matrix");
  require(std::ssize(classes) == nodes, "the graph has {} nodes, but there are {} labels", nodes,
          classes.size());
  for (int64_t node = 0; node < nodes; ++node) {
    require(classes[node] < class_count, "node {} has class {}, but only {} classes have names",
            node, classes[node], class_count);
  }
}

void check_labels(const Matrix<float>& targets, int64_t nodes, int64_t class_count, bool numbers) {
  require(targets.rows() == nodes && targets.cols() == class_count,
          "the labels must be [{}, {}], got [{}, {}]", nodes, class_count, targets.rows(),
          targets.cols());
  for (int64_t at = 0; at < nodes * class_count; ++at) {
    const float value = targets.values()[at];
    require(numbers ? !std::isinf(value) : value == 0 || value == 1 || std::isnan(value),
            "node {} has the label value {}, which must be {} or NaN", at / class_count, value,
            numbers ? "finite" : "0, 1");
  }
}

void check_splits(const Dataset& data) {
  std::vector<const char*> split_of(data.graph.node_count(), nullptr);
  const auto claim = [&](const char* split, const std::vector<NodeId>& nodes) {
    for (const NodeId node : nodes) {
      require(node >= 0 && node < std::ssize(split_of),
              "the {} split has node {}, but the graph has {} nodes", split, node, split_of.size());
      const char* before = std::exchange(split_of[node], split);
      require(before == nullptr, "node {} is in the {} split and again in the {} split", node,
              before, split);
    }
  };
  claim("train", data.train);
  claim("validation", data.validation);
  claim("test", data.test);
}

}  // namespace

Task Dataset::task() const {
  if (regression) return Task::regression;
  return std::holds_alternative<Matrix<float>>(labels) ? Task::multi_label : Task::classes;
}

int64_t Dataset::feature_count() const {
  return std::visit([](const auto& stored) { return stored_view(stored).cols; }, features);
}

int64_t Dataset::class_count() const {
  if (!class_names.empty()) return std::ssize(class_names);
  const auto* classes = std::get_if<std::vector<int32_t>>(&labels);
  if (classes == nullptr) return std::get<Matrix<float>>(labels).cols();
  return classes->empty() ? 0 : std::max<int64_t>(0, int64_t{std::ranges::max(*classes)} + 1);
}

void Dataset::check() const {
  const int64_t nodes = graph.node_count();
  std::visit([&](const auto& given) { check_labels(given, nodes, class_count(), regression); },
             labels);
  check_splits(*this);
  require(graph_of_node.empty() || std::ssize(graph_of_node) == nodes,
          "the graph has {} nodes, but graph_of_node has {} entries", nodes, graph_of_node.size());
}

}  // namespace flashgat
