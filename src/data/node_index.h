#pragma once

#include "core/check.h"
#include "core/parallel.h"
#include "core/text.h"
#include "data/distinct.h"
#include "data/table_options.h"

namespace flashgat {

/// Gives each id its node. Ids are first numbered as they come, and at last put in their order.
class NodeIndex {
 public:
  /// It serves for graphs too. `flag` names the column of ids.
  explicit NodeIndex(UnknownNodes policy, const char* noun = "node", const char* flag = "--id")
      : policy_(policy), noun_(noun), flag_(flag) {}

  void list(const Column& ids) {
    const Buffer<int32_t> numbers = numbering_.add(ids);
    for (int32_t row = 0; row < ids.size(); ++row) {
      if (ids[row].empty())
        fail("{}: the id in column {} is empty; name the right column with {}", ids.where(row),
             excerpt(ids.name), flag_);
      if (numbers[row] == row) continue;
      fail("{}: the id {} is also in {}; give each {} one row, or name the right column with {}",
           ids.where(row), excerpt(ids[row]), ids.where(numbers[row]), noun_, flag_);
    }
    listed_ = ids.size();
    list_name_ = fmt::format("column {} of {} (--id)", excerpt(ids.name), ids.source->name);
  }

  /// Turns the rows' numbers into the index's own, or into −1 where the node is to be dropped.
  void refer(const Column& column, Distinct& ids) {
    const Buffer<int32_t> own =
        numbering_.add(std::ssize(ids.texts), [&](int64_t i) { return ids.texts[i]; });
    for (int32_t i = 0; i < std::ssize(own); ++i) {
      if (!ids.texts[i].empty() && (is_known(own[i]) || policy_ == UnknownNodes::drop)) continue;
      const std::string where = column.where(std::ranges::find(ids.of_row, i) - ids.of_row.begin());
      require(!ids.texts[i].empty(), "{}: the id in column {} is empty", where,
              excerpt(column.name));
      fail(
          "{}: the node {} in column {} is not in {}; add such nodes with --unknown-nodes add, or "
          "leave out their rows with --unknown-nodes drop",
          where, excerpt(ids.texts[i]), excerpt(column.name), list_name_);
    }
    referred_.emplace_back(&ids, own);
  }

  /// Returns the ids in order. Each Distinct that was referred then has its rows' nodes, or −1.
  std::vector<std::string> finish() {
    const std::vector<std::string_view>& texts = numbering_.texts();
    struct Sorted {
      uint64_t start;  // the length and the first bytes, which decide nearly every comparison
      int32_t number;
    };
    std::vector<Sorted> order;
    for (int32_t i = 0; i < std::ssize(texts); ++i) {
      uint64_t start = std::min<size_t>(texts[i].size(), 255);
      for (size_t at = 0; at < 7; ++at)
        start = start << 8 |
                (at < texts[i].size() && texts[i].size() < 255 ? static_cast<uint8_t>(texts[i][at])
                                                               : 0);
      if (is_known(i)) order.push_back({start, i});
    }
    std::ranges::sort(order, [&](Sorted a, Sorted b) {
      return a.start != b.start ? a.start < b.start
                                : comes_before(texts[a.number], texts[b.number]);
    });
    std::vector<NodeId> node_of(texts.size(), -1);
    std::vector<std::string> ids;
    ids.reserve(order.size());
    for (const Sorted& one : order) {
      node_of[one.number] = static_cast<NodeId>(ids.size());
      ids.emplace_back(texts[one.number]);
      listed_rows_.push_back(one.number < listed_ ? one.number : -1);
    }
    parallel_for(static_cast<int>(referred_.size()), [&](int i) {
      Buffer<int32_t>& own = referred_[i].second;
      for (int32_t& number : own) number = node_of[number];
      for (int32_t& number : referred_[i].first->of_row) number = own[number];
    });
    return ids;
  }

  /// For each node, its row in the list, or −1.
  const std::vector<int32_t>& listed_rows() const { return listed_rows_; }

 private:
  bool is_known(int32_t number) const {
    return number < listed_ || list_name_.empty() || policy_ == UnknownNodes::add;
  }

  UnknownNodes policy_;
  const char* noun_;
  const char* flag_;
  Numbering numbering_;
  int64_t listed_ = 0;
  std::string list_name_;
  std::vector<std::pair<Distinct*, Buffer<int32_t>>> referred_;
  std::vector<int32_t> listed_rows_;
};

}  // namespace flashgat
