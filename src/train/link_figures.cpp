// ROC AUC compares links with non-edges from all over the graph. Hits@K and MRR ask where a link
// ranks among up to a hundred non-neighbours of its own node: of each end in turn, or of the first
// side's.
#include "train/link_figures.h"

#include "data/link_pairs.h"
#include "graph/edge_list.h"
#include "predict/link_scores.h"
#include "train/link_examples.h"

namespace flashgat {
namespace {

constexpr int64_t kRivals = 100;
constexpr std::array kHitsAt = {1, 10, 20};

struct Ranks {
  std::array<double, kHitsAt.size()> hits = {};
  double reciprocals = 0;
  double count = 0;

  // Ties are broken at random, so each place that they leave open gets an equal share.
  void add(int64_t above, int64_t level) {
    const double share = 1 / static_cast<double>(level + 1);
    for (int64_t rank = above + 1; rank <= above + level + 1; ++rank) {
      for (size_t k = 0; k < hits.size(); ++k) hits[k] += rank <= kHitsAt[k] ? share : 0;
      reciprocals += share / static_cast<double>(rank);
    }
    ++count;
  }
};

struct Rankings {
  Ranks model;
  Ranks constant;
};

class LinkScorer {
 public:
  LinkScorer(const Model& model, const Dataset& dataset, std::span<const int32_t> edges,
             Device device)
      : model_(model),
        pairs_(pairs_of(dataset, edges)),
        asked_(dataset.side_of_node.empty() ? symmetrise(pairs_) : pairs_),
        non_edges_(dataset),
        data_(encoded(VisibleGraph(dataset).raw(), device)) {}

  std::optional<Evaluation> evaluation() const {
    NetworkPass pass(data_.backend(), model_.spec().layers);
    const std::shared_ptr<const float> weights = data_.backend().share(model_.weights().values());
    return score(link_examples(model_.spec(), data_, pairs_, non_edges_),
                 {model_.weights(), weights.get()}, pass);
  }

  Rankings ranks() const {
    // Each run of nodes is scored as a graph on all nodes, which is so made only a few times.
    const int64_t nodes = asked_.node_count();
    const int64_t run = std::max<int64_t>(1 << 12, nodes / 64);
    const LinkScores scores(model_, data_);
    Rankings ranks;
    for (int64_t first = 0; first < nodes; first += run)
      rank_run(scores, {first, std::min(first + run, nodes)}, ranks);
    return ranks;
  }

 private:
  NetworkData encoded(const RawGraph& raw, Device device) const {
    return encode(model_.spec(), raw, encode_edges(model_.spec().encoding, raw.graph), device);
  }

  void rank_run(const LinkScores& scores, Range nodes, Rankings& ranks) const {
    const Adjacency& links = asked_.block()->by_receiver();
    NonEdges::Drawer drawer(non_edges_, NonEdges::Pool::scoring, key_of(pairs_));
    EdgeList pairs;
    std::vector<std::pair<int64_t, int64_t>> counts;  // of each node's links, and of its rivals
    for (auto node = static_cast<NodeId>(nodes.begin); node < nodes.end; ++node) {
      if (links.row_size(node) == 0) continue;
      const Buffer<NodeId> rivals = drawer.distinct(node, kRivals);
      if (rivals.empty()) continue;
      for (const NodeId other : row_indices(links, node)) pairs.add(other, node);
      for (const NodeId other : rivals) pairs.add(other, node);
      counts.emplace_back(links.row_size(node), rivals.size());
    }
    const std::vector<float> logits = scores.logits(pairs.into_graph(links.rows()));
    std::span<const float> left = logits;
    for (const auto& [own, rivals] : counts) {
      const std::span<const float> of_rivals = left.subspan(own, rivals);
      for (const float logit : left.first(own)) {
        ranks.constant.add(0, rivals);
        ranks.model.add(
            std::ranges::count_if(of_rivals, [&](float rival) { return rival > logit; }),
            std::ranges::count(of_rivals, logit));
      }
      left = left.subspan(own + rivals);
    }
  }

  const Model& model_;
  Graph pairs_;
  Graph asked_;  // each pair in the row of each node that it is ranked for
  NonEdges non_edges_;
  NetworkData data_;
};

}  // namespace

std::optional<Evaluation> evaluate_links(const Model& model, const Dataset& dataset,
                                         std::span<const int32_t> edges, Device device) {
  return LinkScorer(model, dataset, edges, device).evaluation();
}

std::vector<Figure> report_links(const Model& model, const Dataset& dataset,
                                 std::span<const int32_t> edges, Device device) {
  const LinkScorer scorer(model, dataset, edges, device);
  const std::optional<Evaluation> evaluation = scorer.evaluation();
  if (!evaluation) return {};
  const auto [ranks, tied] = scorer.ranks();
  std::vector<Figure> figures = {{"roc_auc", evaluation->score, 0.5}};
  for (size_t k = 0; k < kHitsAt.size(); ++k)
    figures.push_back({fmt::format("hits@{}", kHitsAt[k]), ranks.hits[k] / ranks.count,
                       tied.hits[k] / tied.count});
  figures.push_back({"mrr", ranks.reciprocals / ranks.count, tied.reciprocals / tied.count});
  return figures;
}

}  // namespace flashgat
