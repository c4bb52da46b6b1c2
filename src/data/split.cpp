#include "data/split.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/check.h"
#include "core/random.h"
#include "core/text.h"
#include "io/cells.h"
#include "io/table.h"

namespace flashgat {
namespace {

using Classes = std::vector<int32_t>;

// −1 for none, and nothing for a word that is not known.
std::optional<int> split_named(std::string_view text) {
  static const std::map<std::string, int> kSplits = {{"train", 0}, {"training", 0},   {"val", 1},
                                                     {"valid", 1}, {"validation", 1}, {"dev", 1},
                                                     {"test", 2},  {"testing", 2}};
  if (is_missing_value(trim(text))) return -1;
  const auto found = kSplits.find(lower_case(trim(text)));
  return found != kSplits.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace

std::vector<NodeId> labelled(const Labels& labels, std::span<const NodeId> nodes) {
  const auto* classes = std::get_if<Classes>(&labels);
  const auto* rows = std::get_if<Matrix<float>>(&labels);
  const int64_t count = classes != nullptr ? std::ssize(*classes) : rows->rows();
  std::vector<NodeId> found;
  for (const NodeId node : nodes) {
    require(node >= 0 && node < count, "node {} is not among the graph's {} nodes", node, count);
    const bool has = classes != nullptr ? (*classes)[node] >= 0 || (*classes)[node] == kUnseenClass
                                        : std::any_of(rows->row(node), rows->row(node + 1),
                                                      [](float v) { return !std::isnan(v); });
    if (has) found.push_back(node);
  }
  return found;
}

Splits deal(std::span<const NodeId> nodes, const Labels& labels, std::span<const std::string> ids,
            const std::array<double, 3>& shares, uint64_t seed) {
  const auto* classes = std::get_if<Classes>(&labels);
  std::map<int32_t, std::vector<std::pair<uint64_t, NodeId>>> groups;
  for (const NodeId node : nodes) {
    RandomKey key(seed);
    for (const char byte : ids[node]) key = key.derive(static_cast<uint8_t>(byte));
    groups[classes != nullptr ? (*classes)[node] : 0].emplace_back(key.bits(), node);
  }
  Splits splits;
  double dealt = 0;
  for (auto& [label, group] : groups) {
    std::ranges::sort(group);
    const auto size = static_cast<double>(group.size());
    dealt += size;
    for (const int split : {1, 2}) {  // what rounding leaves over in one class is made up in the next
      const int64_t owed = std::lround(dealt * shares[split]) - std::ssize(splits[split]);
      for (int64_t n = std::min(owed, std::lround(size * shares[split]) + 1); n > 0 && group.size() > 1; --n) {
        splits[split].push_back(group.back().second);
        group.pop_back();
      }
    }
    for (const auto& [key, node] : group) splits[0].push_back(node);
  }
  for (std::vector<NodeId>& split : splits) std::ranges::sort(split);
  return splits;
}

Splits read_splits(const Column& column) {
  Splits splits;
  for (NodeId row = 0; row < column.size(); ++row) {
    const std::optional<int> split = split_named(column[row]);
    if (!split)
      fail("{}: {} in column {} must be train, validation, test or empty", column.where(row),
           excerpt(column[row]), excerpt(column.name));
    if (*split >= 0) splits[*split].push_back(row);
  }
  return splits;
}

bool holds_splits(const Column& column) {
  for (int64_t row = 0; row < column.size(); ++row) {
    if (split_named(column[row]) == 0) return true;
  }
  return false;
}

}  // namespace flashgat
