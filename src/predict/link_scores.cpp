#include "predict/link_scores.h"

#include <cmath>

#include "device/device.h"

namespace flashgat {
namespace {

// A tile of scores fits the L2 cache.
constexpr int64_t kTileRows = 128;
constexpr int64_t kTileColumns = 512;

bool ranks_higher(const Link& a, const Link& b) {
  return a.logit != b.logit ? a.logit > b.logit : a.neighbour < b.neighbour;
}

// One node's best new neighbours so far, as a heap with the worst on top.
class Shortlist {
 public:
  Shortlist(NodeId node, std::span<const NodeId> sorted_neighbours, size_t size)
      : node_(node), neighbours_(sorted_neighbours), size_(size) {}

  /// Candidates must come in rising order.
  void offer(std::span<const NodeId> candidates, const float* scores) {
    constexpr size_t kRun = 32;  // nearly every run holds nothing, which vector code finds quickly
    for (size_t first = 0; first < candidates.size(); first += kRun) {
      const size_t end = std::min(first + kRun, candidates.size());
      int above = 0;
      for (size_t i = first; i < end; ++i) above += scores[i] > bar_ ? 1 : 0;
      for (size_t i = first; above > 0 && i < end; ++i) {
        if (scores[i] > bar_) add(candidates[i], scores[i]);
      }
    }
  }

  std::vector<Link> ranked(float bias) && {
    std::ranges::sort_heap(best_, ranks_higher);
    for (Link& link : best_) link.logit += bias;
    return std::move(best_);
  }

 private:
  void add(NodeId candidate, float score) {
    if (candidate == node_ || std::ranges::binary_search(neighbours_, candidate)) return;
    if (best_.size() == size_) {
      std::ranges::pop_heap(best_, ranks_higher);
      best_.pop_back();
    }
    best_.push_back({node_, candidate, score});
    std::ranges::push_heap(best_, ranks_higher);
    if (best_.size() == size_) bar_ = best_.front().logit;
  }

  NodeId node_;
  std::span<const NodeId> neighbours_;
  size_t size_;
  float bar_ = -INFINITY;
  std::vector<Link> best_;
};

// `rows` has the embeddings of the lists' nodes, and `columns` those of the candidates.
void offer_all(std::span<Shortlist> lists, ConstView<float> rows,
               std::span<const NodeId> candidates, ConstView<float> columns) {
  Matrix<float> scores;
  for (int64_t first = 0; first < columns.rows; first += kTileColumns) {
    const int64_t width = std::min(kTileColumns, columns.rows - first);
    cpu_backend<float>().matmul(rows, columns.row_range(first, width).transposed(),
                                scores.resize(rows.rows, width), Write::overwrite);
    for (int64_t i = 0; i < rows.rows; ++i)
      lists[i].offer(candidates.subspan(first, width), scores.row(i));
  }
}

}  // namespace

std::vector<NodeId> nodes_on_side(int64_t nodes, std::span<const uint8_t> side_of_node, int side) {
  std::vector<NodeId> found;
  for (NodeId node = 0; node < nodes; ++node) {
    if (side_of_node.empty() || side_of_node[node] == side) found.push_back(node);
  }
  return found;
}

LinkScores::LinkScores(const Model& model, const NetworkData& data) {
  const std::vector<LayerOptions>& layers = model.spec().layers;
  const Backend<float>& backend = data.backend();
  const auto turn = backend.hold();
  const std::shared_ptr<const float> weights = backend.share(model.weights().values());
  NetworkPass pass(backend, layers);
  embeddings_ =
      backend.fetch(pass.forward({model.weights(), weights.get()}, data.whole(hops_of(layers))));
  LinkReadout readout(cpu_backend<float>());
  bias_ = *readout.embed(embeddings_.view(), model.weights()[layers.size() - 1][Parameter::readout])
               .bias;
}

std::vector<float> LinkScores::logits(const Graph& pairs) const {
  std::vector<float> logits(pairs.edge_count());
  cpu_backend<float>().pair_products({pairs.block().get(), embeddings_, &bias_}, logits.data());
  return logits;
}

std::vector<Link> LinkScores::top(int count, std::span<const NodeId> nodes, const Graph& known,
                                  std::span<const uint8_t> side_of_node) const {
  require<UsageError>(count > 0, "the number of new neighbours must be above 0, got {}", count);
  for (const NodeId node : nodes) check_node(known, node);
  const Adjacency& neighbours = known.block()->by_receiver();
  std::vector<std::vector<Link>> found(nodes.size());
  for (const int side : {0, 1}) {
    std::vector<size_t> asked;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if ((side_of_node.empty() ? 0 : side_of_node[nodes[i]]) == side) asked.push_back(i);
    }
    if (asked.empty()) continue;
    const std::vector<NodeId> candidates =
        nodes_on_side(embeddings_.rows(), side_of_node, 1 - side);
    const Matrix<float> of_side =
        side_of_node.empty() ? Matrix<float>() : select_rows(embeddings_, candidates);
    const auto tiles = static_cast<int>((std::ssize(asked) + kTileRows - 1) / kTileRows);
    parallel_for(tiles, [&](int tile) {
      const Range mine = share(std::ssize(asked), tile, tiles);
      std::vector<NodeId> own;
      std::vector<Shortlist> lists;
      for (int64_t i = mine.begin; i < mine.end; ++i) {
        own.push_back(nodes[asked[i]]);
        lists.emplace_back(own.back(), row_indices(neighbours, own.back()), count);
      }
      offer_all(lists, select_rows(embeddings_, own), candidates,
                side_of_node.empty() ? embeddings_ : of_side);
      for (int64_t i = 0; i < mine.size(); ++i)
        found[asked[mine.begin + i]] = std::move(lists[i]).ranked(bias_);
    });
  }
  std::vector<Link> links;
  for (const std::vector<Link>& some : found) links.insert(links.end(), some.begin(), some.end());
  return links;
}

}  // namespace flashgat
