#include "data/split.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "core/csr.h"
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

constexpr int kKeyBits = 52;  // so that any reader of JSON keeps a key exactly
constexpr uint64_t kKeyEnd = uint64_t{1} << kKeyBits;

uint64_t turned(uint64_t key, uint64_t turn) { return (key - turn) % kKeyEnd; }

std::array<double, 3> shares_for(Level level, const SplitOptions& options) {
  constexpr std::array<std::array<double, 3>, 3> kUsual = {
      {{60, 20, 20}, {80, 10, 10}, {85, 5, 10}}};
  std::array<double, 3> shares = options.shares.value_or(kUsual[static_cast<int>(level)]);
  const double total = shares[0] + shares[1] + shares[2];
  require<UsageError>(shares[0] > 0 && std::ranges::min(shares) >= 0 && std::isfinite(total),
                      "a split's shares must be like 60/20/20, got {}", fmt::join(shares, "/"));
  for (double& share : shares) share /= total;
  return shares;
}

// The places in a class's sorted keys that a fold tests. Classes take turns with the odd ones.
std::pair<int64_t, int64_t> tested_places(int64_t dealt_before, int64_t size, Fold fold) {
  const auto place = [&](int64_t index) {
    const auto below = [&](int64_t n) {
      return n / fold.count * index + std::min(n % fold.count, index);
    };
    return below(dealt_before + size) - below(dealt_before);
  };
  return {place(fold.index), place(fold.index + 1)};
}

}  // namespace

void set_splits(Dataset& dataset, Splits splits) {
  dataset.train = std::move(splits[0]);
  dataset.validation = std::move(splits[1]);
  dataset.test = std::move(splits[2]);
}

const char* examples_name(Level level) {
  return level == Level::node ? "nodes" : level == Level::graph ? "graphs" : "edges";
}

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

std::vector<int32_t> usable_examples(const Dataset& dataset, std::span<const int32_t> examples) {
  if (dataset.level != Level::link) return labelled(dataset.labels, examples);
  const std::span<const NodeId> senders = dataset.graph.senders();
  const std::span<const NodeId> receivers = dataset.graph.receivers();
  std::vector<int32_t> edges;
  std::ranges::copy_if(examples, std::back_inserter(edges),
                       [&](int32_t edge) { return senders[edge] != receivers[edge]; });
  return edges;
}

std::vector<int32_t> usable_examples(const Dataset& dataset) {
  return usable_examples(dataset, all_rows(dataset.example_count()));
}

std::vector<NodeId> training_nodes(const Dataset& dataset) {
  if (dataset.level == Level::node) return dataset.train;
  std::vector<NodeId> nodes = all_rows(dataset.graph.node_count());
  if (dataset.level == Level::link || dataset.graph_of_node.empty()) return nodes;
  std::vector<bool> trains(dataset.example_count());
  for (const int32_t graph : dataset.train) trains[graph] = true;
  std::erase_if(nodes, [&](NodeId node) {
    return dataset.graph_of_node[node] < 0 || !trains[dataset.graph_of_node[node]];
  });
  return nodes;
}

Lottery::Lottery(const Dataset& dataset, uint64_t seed) : dataset_(dataset) {
  const bool graphs = dataset.level == Level::graph;
  const std::vector<std::string>& ids = graphs ? dataset.graph_ids : dataset.node_ids;
  hashes_.resize(graphs ? dataset.example_count() : dataset.graph.node_count());
  for (size_t i = 0; i < hashes_.size(); ++i) {
    RandomKey key(seed);
    for (const char byte : ids.empty() ? std::to_string(i) : ids.at(i))
      key = key.derive(static_cast<uint8_t>(byte));
    if (!dataset.side_of_node.empty()) key = key.derive(dataset.side_of_node.at(i));
    hashes_[i] = key.bits();
  }
}

uint64_t Lottery::key(int32_t example) const {
  if (dataset_.level != Level::link) return hashes_[example] >> (64 - kKeyBits);
  const Graph& graph = dataset_.graph;
  return RandomKey(hashes_[graph.senders()[example]] + hashes_[graph.receivers()[example]])
             .bits() >>
         (64 - kKeyBits);
}

int32_t Lottery::group(int32_t example) const {
  const auto* classes = std::get_if<Classes>(&dataset_.labels);
  return classes != nullptr && dataset_.level != Level::link ? (*classes)[example] : 0;
}

void Lottery::fit(std::span<const int32_t> examples, const SplitOptions& options,
                  SplitRule& rule) const {
  const std::array<double, 3> shares = shares_for(dataset_.level, options);
  const Fold fold = options.fold;
  require<UsageError>(
      fold.count == 0 || (fold.count >= 2 && fold.count <= std::ssize(examples) &&
                          fold.index >= 0 && fold.index < fold.count),
      "cross-validation needs from 2 to {} folds, counted from 0, got fold {} of {}",
      examples.size(), fold.index, fold.count);
  std::vector<std::vector<uint64_t>> groups;
  for (const int32_t one : examples) {
    groups.resize(std::max<int64_t>(std::ssize(groups), int64_t{group(one)} + 1));
    if (group(one) >= 0) groups[group(one)].push_back(key(one));
  }
  int64_t dealt = 0;
  std::array<int64_t, 2> held_out = {};
  for (std::vector<uint64_t>& keys : groups) {
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());  // the edges of one pair
    const int64_t size = std::ssize(keys);
    // What rounding leaves over in one class is made up in the next.
    const auto take = [&](int split, int64_t left) {
      const auto share = [&](int64_t count) {
        return std::lround(static_cast<double>(count) * shares[split + 1]);
      };
      const int64_t taken = std::max<int64_t>(
          0, std::min({share(dealt + size) - held_out[split], share(size) + 1, left - 1}));
      held_out[split] += taken;
      return taken;
    };
    const auto [first, end] =
        fold.count > 0 ? tested_places(dealt, size, fold) : std::pair<int64_t, int64_t>();
    const int64_t validating = take(0, size - (end - first));
    const int64_t testing = fold.count > 0 ? end - first : take(1, size - validating);
    if (fold.count > 0) {  // turn the keys until the fold, and those just after it, are highest
      const uint64_t turn = rule.turns.emplace_back(size > 0 ? keys[(end + validating) % size] : 0);
      for (uint64_t& key : keys) key = turned(key, turn);
      std::ranges::sort(keys);
    }
    keys.push_back(kKeyEnd);
    rule.cuts.push_back({keys[size - validating], keys[size - validating - testing]});
    dealt += size;
  }
  if (dataset_.level != Level::link) rule.fingerprint = fingerprint(examples);
}

Splits Lottery::deal(std::span<const int32_t> examples, const SplitRule& rule) const {
  const auto split_of = [&](int32_t one) {
    const int32_t own = group(one);
    if (own < 0 || own >= std::ssize(rule.cuts)) return 2;
    const uint64_t lot = turned(key(one), rule.turns.empty() ? 0 : rule.turns[own]);
    return lot >= rule.cuts[own][0] ? 1 : lot >= rule.cuts[own][1] ? 2 : 0;
  };
  Splits splits;
  for (const int32_t one : examples) splits[split_of(one)].push_back(one);
  return splits;
}

uint64_t Lottery::fingerprint(std::span<const int32_t> examples) const {
  uint64_t all = 0;
  for (const int32_t one : examples) all ^= key(one);
  return all;
}

void deal_splits(Dataset& dataset, const SplitOptions& options) {
  set_splits(dataset, {});
  dataset.check();
  const std::vector<int32_t> examples = usable_examples(dataset);
  const Lottery lottery(dataset, options.seed);
  SplitRule rule;
  lottery.fit(examples, options, rule);
  set_splits(dataset, lottery.deal(examples, rule));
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
