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

uint64_t Lottery::key(NodeId node) const {
  RandomKey key(seed);
  for (const char byte : ids[node]) key = key.derive(static_cast<uint8_t>(byte));
  return key.bits() >> 12;  // so that any reader of JSON keeps it exactly
}

int32_t Lottery::group(NodeId node) const {
  const auto* classes = std::get_if<Classes>(&labels);
  return classes != nullptr ? (*classes)[node] : 0;
}

Cuts Lottery::fit(std::span<const NodeId> nodes, const std::array<double, 3>& shares) const {
  std::vector<std::vector<uint64_t>> groups;
  for (const NodeId node : nodes) {
    groups.resize(std::max<int64_t>(std::ssize(groups), int64_t{group(node)} + 1));
    if (group(node) >= 0) groups[group(node)].push_back(key(node));
  }
  Cuts cuts;
  double dealt = 0;
  std::array<int64_t, 2> held_out = {};
  for (std::vector<uint64_t>& keys : groups) {
    std::ranges::sort(keys);
    int64_t left = std::ssize(keys);
    const auto size = static_cast<double>(left);
    dealt += size;
    keys.push_back(uint64_t{1} << 52);
    std::array<uint64_t, 2>& cut = cuts.emplace_back();
    for (const int split :
         {0, 1}) {  // what rounding leaves over in one class is made up in the next
      const double share = shares[split + 1];
      const int64_t owed = std::lround(dealt * share) - held_out[split];
      const int64_t taken =
          std::max<int64_t>(0, std::min({owed, std::lround(size * share) + 1, left - 1}));
      held_out[split] += taken;
      cut[split] = keys[left -= taken];
    }
  }
  return cuts;
}

Splits Lottery::deal(std::span<const NodeId> nodes, const Cuts& cuts) const {
  Splits splits;
  for (const NodeId node : nodes) {
    const bool known = group(node) >= 0 && group(node) < std::ssize(cuts);
    const uint64_t own = key(node);
    splits[!known                        ? 2
           : own >= cuts[group(node)][0] ? 1
           : own >= cuts[group(node)][1] ? 2
                                         : 0]
        .push_back(node);
  }
  return splits;
}

uint64_t Lottery::fingerprint(std::span<const NodeId> nodes) const {
  uint64_t all = 0;
  for (const NodeId node : nodes) all ^= key(node);
  return all;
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
