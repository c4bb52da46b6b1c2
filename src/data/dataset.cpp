#include "flashgat/dataset.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/csr.h"
#include "data/json_forms.h"
#include "data/link_pairs.h"

namespace flashgat {
namespace {

std::string_view example_name(const Dataset& data) {
  return data.level == Level::link ? "edge" : name_of(data.level);
}

void check_labels(const std::vector<int32_t>& classes, const Dataset& data) {
  const int64_t class_count = data.class_count();
  require(!data.regression, "the labels of a regression must be a matrix");
  require(std::ssize(classes) == data.example_count(),
          "the data has {} {}s, but there are {} labels", data.example_count(), example_name(data),
          classes.size());
  for (size_t i = 0; i < classes.size(); ++i) {
    if (classes[i] >= class_count)
      fail("{} {} has class {}, but only {} classes have names", example_name(data), i, classes[i],
           class_count);
  }
}

void check_labels(const Matrix<float>& targets, const Dataset& data) {
  const int64_t class_count = data.class_count();
  require(targets.rows() == data.example_count() && targets.cols() == class_count,
          "the labels must be [{}, {}], got [{}, {}]", data.example_count(), class_count,
          targets.rows(), targets.cols());
  for (int64_t at = 0; at < targets.view().size(); ++at) {
    const float value = targets.values()[at];
    if (data.regression ? !std::isinf(value) : value == 0 || value == 1 || std::isnan(value))
      continue;
    fail("{} {} has the label value {}, which must be {} or NaN", example_name(data),
         at / class_count, value, data.regression ? "finite" : "0, 1");
  }
}

void check_splits(const Dataset& data) {
  const std::string_view name = example_name(data);
  std::vector<const char*> split_of(data.example_count(), nullptr);
  const auto claim = [&](const char* split, const std::vector<int32_t>& examples) {
    for (const int32_t one : examples) {
      require(one >= 0 && one < std::ssize(split_of),
              "the {0} split has {1} {2}, but the data has {3} {1}s", split, name, one,
              split_of.size());
      const char* before = std::exchange(split_of[one], split);
      require(before == nullptr, "{} {} is in the {} split and again in the {} split", name, one,
              before, split);
    }
  };
  claim("train", data.train);
  claim("validation", data.validation);
  claim("test", data.test);
}

void check_pairs(const Dataset& data) {
  const std::vector<uint8_t>& sides = data.side_of_node;
  require(sides.empty() || std::ssize(sides) == data.graph.node_count(),
          "the graph has {} nodes, but side_of_node has {} entries", data.graph.node_count(),
          sides.size());
  for (EdgeId edge = 0; !sides.empty() && edge < data.graph.edge_count(); ++edge) {
    require(sides[data.graph.senders()[edge]] + sides[data.graph.receivers()[edge]] == 1,
            "edge {} does not join side 0 to side 1", edge);
  }
  const std::vector<Use> uses = use_of_pairs(data);
  for (const auto& [edges, use] :
       {std::pair(&data.train, Use::train), {&data.validation, Use::validation}}) {
    for (const int32_t edge : *edges) {
      require(uses[edge] == use,
              "edge {} joins the same two nodes as an edge in a later split; keep both directions "
              "of a pair in one split",
              edge);
    }
  }
}

}  // namespace

int64_t Dataset::example_count() const {
  if (level == Level::node) return graph.node_count();
  if (level == Level::link) {
    require(graph.edge_count() <= INT32_MAX, "link prediction takes at most {} edges", INT32_MAX);
    return graph.edge_count();
  }
  return graph_of_node.empty() ? 1
                               : std::max<int64_t>(0, int64_t{std::ranges::max(graph_of_node)} + 1);
}

Task Dataset::task() const {
  if (level == Level::link) return Task::multi_label;
  if (regression) return Task::regression;
  return std::holds_alternative<Matrix<float>>(labels) ? Task::multi_label : Task::classes;
}

int64_t Dataset::feature_count() const {
  return std::visit([](const auto& stored) { return stored_view(stored).cols; }, features);
}

int64_t Dataset::class_count() const {
  if (level == Level::link) return 1;
  if (!class_names.empty()) return std::ssize(class_names);
  const auto* classes = std::get_if<std::vector<int32_t>>(&labels);
  if (classes == nullptr) return std::get<Matrix<float>>(labels).cols();
  return classes->empty() ? 0 : std::max<int64_t>(0, int64_t{std::ranges::max(*classes)} + 1);
}

void Dataset::check() const {
  const int64_t nodes = graph.node_count();
  if (level != Level::link)
    std::visit([&](const auto& given) { check_labels(given, *this); }, labels);
  check_splits(*this);
  if (level == Level::link) check_pairs(*this);
  require(graph_of_node.empty() || std::ssize(graph_of_node) == nodes,
          "the graph has {} nodes, but graph_of_node has {} entries", nodes, graph_of_node.size());
}

}  // namespace flashgat
