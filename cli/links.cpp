#include <fmt/format.h>

#include <cmath>

#include "data/id_finder.h"
#include "flashgat/threads.h"
#include "predict/link_scores.h"
#include "predictions.h"

namespace flashgat::cli {
namespace {

class LinkWriter {
 public:
  LinkWriter(const Query& query, Output* csv, bool ranked)
      : ids_(query.ids()), csv_(csv), ranked_(ranked) {
    if (csv != nullptr)
      csv->line(ranked ? "id,prediction,rank,probability,logit"
                       : "source,target,probability,logit");
  }

  /// Each node's links must come together, in one call.
  void write(std::span<const Link> links) {
    std::vector<int32_t> ranks(links.size(), 1);
    for (size_t i = 1; ranked_ && i < links.size(); ++i) {
      if (links[i].node == links[i - 1].node) ranks[i] = ranks[i - 1] + 1;
    }
    count_ += std::ssize(links);
    if (csv_ == nullptr) {
      for (size_t i = 0; i < links.size(); ++i) rows_.push_back(json(links[i], ranks[i]));
      return;
    }
    csv_->lines(std::ssize(links), [&](int64_t i, std::string& text) {
      const Link& link = links[i];
      fmt::format_to(std::back_inserter(text), "{},{},", ids_.cell(link.node),
                     ids_.cell(link.neighbour));
      if (ranked_) fmt::format_to(std::back_inserter(text), "{},", ranks[i]);
      fmt::format_to(std::back_inserter(text), "{:.6g},{}", chance(link), link.logit);
    });
  }

  int64_t finish() && {
    if (csv_ == nullptr) print_json({{"predictions", std::move(rows_)}});
    return count_;
  }

 private:
  static float chance(const Link& link) { return 1 / (1 + std::exp(-link.logit)); }

  Json json(const Link& link, int32_t rank) const {
    Json row = {{ranked_ ? "id" : "source", ids_.json(link.node)},
                {ranked_ ? "prediction" : "target", ids_.json(link.neighbour)}};
    if (ranked_) row["rank"] = rank;
    row.update({{"probability", chance(link)}, {"logit", link.logit}});
    return row;
  }

  Ids ids_;
  Output* csv_;
  bool ranked_;
  int64_t count_ = 0;
  Json rows_ = Json::array();
};

int64_t write_pairs(const Query& query, Output* csv) {
  const Graph pairs = read_pairs(query.arguments.pairs, query.dataset, query.arguments.tables);
  const std::vector<float> logits = query.predictor.link_logits(pairs.senders(), pairs.receivers());
  std::vector<Link> links(logits.size());
  for (size_t i = 0; i < links.size(); ++i)
    links[i] = {pairs.senders()[i], pairs.receivers()[i], logits[i]};
  LinkWriter writer(query, csv, false);
  writer.write(links);
  return std::move(writer).finish();
}

int64_t write_top(const Query& query, Output* csv) {
  constexpr int kUsualCount = 10;
  constexpr int64_t kLinksAtATime = 1 << 16;
  const int count = query.arguments.top > 0 ? query.arguments.top : kUsualCount;
  std::vector<NodeId> nodes = query.chosen;
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  if (nodes.empty())
    nodes = nodes_on_side(query.dataset.graph.node_count(), query.dataset.side_of_node, 0);
  const size_t run = std::max<int64_t>(kLinksAtATime / count, int64_t{64} * threads());
  LinkWriter writer(query, csv, true);
  for (size_t first = 0; first < nodes.size(); first += run)
    writer.write(query.predictor.top_links(
        count, std::span(nodes).subspan(first, std::min(run, nodes.size() - first))));
  return std::move(writer).finish();
}

}  // namespace

int64_t write_links(const Query& query, Output* csv) {
  return query.arguments.pairs.empty() ? write_top(query, csv) : write_pairs(query, csv);
}

}  // namespace flashgat::cli
