// What the page's map and explorer know: as many nodes or graphs as fit, each with its edges.
#include <fmt/format.h>

#include <numeric>
#include <unordered_map>

#include "predict/prepared.h"
#include "report/entropy.h"
#include "report/explain.h"
#include "report/explorer_sample.h"
#include "report/page_parts.h"
#include "report/principal_components.h"

namespace flashgat {
namespace {

using nlohmann::json;

constexpr int64_t kExplorerBytes = 8'000'000;
constexpr float kAttentionUnit = 10'000;  // whole numbers are shorter

class Explorer {
 public:
  Explorer(const PageSource& source, std::span<const int32_t> first)
      : source_(source),
        prepared_(source.predictor.prepared()),
        edges_(source.predictor.graph().block()->by_receiver()),
        of_graphs_(source.spec.level == Level::graph),
        named_(std::ssize(first)),
        centres_(explorer_sample(prepared_, first, kExplorerBytes)) {}

  void add_to(json& page) && {
    page["entropy"] = gather_attention();
    gather_evidence();
    json examples = scenes();
    describe(examples);
    page["axes"] = place_on_map(examples);
    page["sample"] = {{"total", of_graphs_ ? prepared_.data.graphs().count() : edges_.rows()},
                      {"explored", centres_.size()},
                      {"explained", std::min(evidence_.size(), centres_.size())},
                      {"first", centres_.empty() ? 0 : places_.at(opening_example())},
                      {"most_nodes", kMostShownNodes}};
    page["attention_unit"] = kAttentionUnit;
    page["examples"] = std::move(examples);
  }

 private:
  std::string node_id(NodeId node) const {
    return shortened(RawGraph::of(source_.dataset).id(node));
  }

  // The first that was asked for, or else one with enough edges to be worth a look.
  int32_t opening_example() const {
    const auto early = std::span(centres_).first(std::min(evidence_.size(), centres_.size()));
    const auto found = std::ranges::find_if(early, [&](int32_t one) {
      return of_graphs_ || (edges_.row_size(one) > 6 && edges_.row_size(one) < 14);
    });
    return named_ > 0 || found == early.end() ? centres_.front() : *found;
  }

  // Keeps the attention of the centres' edges, and returns the entropies of all.
  json gather_attention() {
    int64_t count = 0;
    for (const int32_t& centre : centres_) {
      for (const NodeId node : prepared_.nodes_of(centre))
        first_row_[node] = std::exchange(count, count + edges_.row_size(node));
    }
    attention_.resize(count, total_heads(source_.spec));
    json entropy = json::array();
    int64_t column = 0;
    prepared_.watch_attention(true, [&](size_t, ConstView<float> layer) {
      for (const auto& [node, first] : first_row_) {
        for (int64_t i = 0; i < edges_.row_size(node); ++i)
          std::copy_n(layer.row(edges_.values[edges_.offsets[node] + i]), layer.cols,
                      attention_.row(first + i) + column);
      }
      column += layer.cols;
      json& heads = entropy.emplace_back(json::array());
      for (const HeadEntropy& head : layer_entropy(edges_, layer))
        heads.push_back({{"mean", rounded(head.mean)}, {"histogram", head.histogram}});
    });
    return entropy;
  }

  // For the first centres, until about two seconds of one core are spent.
  void gather_evidence() {
    constexpr int64_t kCycles = 8'000'000'000;
    constexpr int64_t kAtATime = 16;
    if (source_.spec.level == Level::link) prepared_.links();  // on all threads
    for (int64_t spent = 0; evidence_.size() < centres_.size() &&
                            (spent < kCycles || std::ssize(evidence_) < named_);) {
      const int64_t done = std::ssize(evidence_);
      std::vector<Effort> efforts(std::min(kAtATime, std::ssize(centres_) - done));
      evidence_.resize(done + efforts.size());
      parallel_for(static_cast<int>(efforts.size()), [&](int i) {
        efforts[i] = {kCycles / 100, done + i < named_ ? 10 : 0};
        evidence_[done + i] = explain_within(source_.predictor, centres_[done + i], efforts[i]);
        if (!of_graphs_) keep_own_share(evidence_[done + i], centres_[done + i]);
      });
      for (const Effort& effort : efforts) spent += effort.spent;
    }
  }

  static void keep_own_share(Explanation& found, NodeId node) {
    std::erase_if(found.rollout, [&](const Rollout& one) { return one.node != node; });
    found.rollout.shrink_to_fit();
  }

  // The places in a node's row of the edges that some head attends to most.
  std::vector<int64_t> strongest_edges(NodeId node) const {
    std::vector<int64_t> places(edges_.row_size(node));
    std::iota(places.begin(), places.end(), 0);
    if (of_graphs_ || std::ssize(places) <= kMostShownEdges) return places;
    std::ranges::partial_sort(
        places, places.begin() + kMostShownEdges, {}, [&, first = first_row_.at(node)](int64_t i) {
          return std::pair(
              -*std::max_element(attention_.row(first + i), attention_.row(first + i + 1)), i);
        });
    places.resize(kMostShownEdges);
    return places;
  }

  // An edge is [sender, receiver, rollout, change, each head's attention...]. Its ends are places
  // among a graph's nodes, or else among the examples.
  template <class Place>
  json edges_of(size_t centre, const Place& place_of) const {
    std::unordered_map<NodeId, float> rollout;
    std::map<std::pair<NodeId, NodeId>, float> changes;
    if (centre < evidence_.size()) {
      for (const Rollout& one : evidence_[centre].rollout) rollout[one.node] = one.share;
      for (const Influence& edge : evidence_[centre].edges) {
        rollout[edge.sender] = edge.rollout;
        if (edge.change) changes[{edge.sender, edge.receiver}] = *edge.change;
      }
    }
    const auto known = [](const auto& values, const auto& key) {
      return values.contains(key)
                 ? json(rounded(values.at(key), std::abs(values.at(key)) < 1 ? 3 : 7))
                 : json();
    };
    json edges = json::array();
    for (const NodeId node : prepared_.nodes_of(centres_[centre])) {
      for (const int64_t i : strongest_edges(node)) {
        const NodeId sender = row_indices(edges_, node)[i];
        json edge = {place_of(sender), place_of(node), known(rollout, sender),
                     known(changes, std::pair(sender, node))};
        for (const float weight :
             std::span(attention_.row(first_row_.at(node) + i), attention_.cols()))
          edge.push_back(std::lround(weight * kAttentionUnit));
        edges.push_back(std::move(edge));
      }
    }
    return edges;
  }

  // Adds centres until the page is full. Their neighbours become examples too, without edges.
  json scenes() {
    json examples = json::array();
    int64_t bytes = 0;
    const auto place_of = [&](int32_t example) {
      const auto [found, added] = places_.try_emplace(example, shown_.size());
      if (!added) return found->second;
      shown_.push_back(example);
      const std::vector<std::string>& graph_ids = source_.dataset.graph_ids;
      examples.push_back({{"id", !of_graphs_         ? node_id(example)
                                 : graph_ids.empty() ? std::to_string(example)
                                                     : shortened(graph_ids[example])}});
      bytes += std::ssize(script_text(examples.back())) + kDescriptionBytes;
      return found->second;
    };
    size_t centre = 0;
    for (; centre < centres_.size() && bytes < kExplorerBytes; ++centre) {
      const size_t place = place_of(centres_[centre]);
      const std::span<const NodeId> nodes = prepared_.nodes_of(centres_[centre]);
      json scene;
      if (of_graphs_) {
        scene["edges"] = edges_of(
            centre, [&](NodeId node) { return std::ranges::find(nodes, node) - nodes.begin(); });
        for (const NodeId node : nodes) scene["nodes"].push_back(node_id(node));
      } else {
        scene = {{"edges", edges_of(centre, place_of)}, {"degree", edges_.row_size(nodes[0])}};
      }
      bytes += std::ssize(script_text(scene));
      examples[place].update(scene);
    }
    centres_.resize(centre);
    return examples;
  }

  void describe(json& examples) const {
    const Dataset& dataset = source_.dataset;
    if (dataset.level == Level::link) return describe_links(examples);
    const Matrix<float> values = probabilities(source_.spec.task, source_.predictor.logits(shown_));
    for (int64_t i = 0; i < values.rows(); ++i) {
      const int64_t output =
          dataset.regression ? 0
                             : std::max_element(values.row(i), values.row(i + 1)) - values.row(i);
      examples[i].update(
          {{"output", output}, {"value", rounded(values(i, output), dataset.regression ? 7 : 3)}});
      if (const auto* classes = std::get_if<std::vector<int32_t>>(&dataset.labels)) {
        if ((*classes)[shown_[i]] >= 0) examples[i]["truth"] = (*classes)[shown_[i]];
      } else if (const float truth = std::get<Matrix<float>>(dataset.labels)(shown_[i], output);
                 !std::isnan(truth)) {
        examples[i]["truth"] = rounded(truth, 7);
      }
    }
    for (int split = 0;
         const auto* members : {&dataset.train, &dataset.validation, &dataset.test}) {
      for (const int32_t one : *members) {
        if (const auto found = places_.find(one); found != places_.end())
          examples[found->second]["split"] = split;
      }
      ++split;
    }
  }

  void describe_links(json& examples) const {
    constexpr int64_t kMostScores = 1'000'000'000;
    constexpr int64_t kMostNodes = 600;
    const std::vector<uint8_t>& sides = source_.dataset.side_of_node;
    for (size_t i = 0; i < shown_.size(); ++i) {
      examples[i].update({{"output", sides.empty() ? 0 : sides[shown_[i]]},
                          {"value", edges_.row_size(shown_[i])}});
    }
    const auto asked = std::span(centres_).first(
        std::min({std::ssize(centres_), kMostNodes, 1 + kMostScores / edges_.rows()}));
    for (const Link& link :
         prepared_.links().top(3, asked, symmetrise(source_.dataset.graph), sides))
      examples[places_.at(link.node)]["suggested"].push_back(node_id(link.neighbour));
  }

  // Returns each axis's share of the variance.
  json place_on_map(json& examples) const {
    const bool has_embeddings = source_.spec.layers.size() > 1 || source_.spec.level == Level::link;
    const PrincipalComponents map = principal_components(
        has_embeddings ? source_.predictor.embeddings(shown_) : source_.predictor.logits(shown_));
    for (int64_t i = 0; i < map.places.rows(); ++i)
      examples[i]["at"] = {rounded(map.places(i, 0)), rounded(map.places(i, 1))};
    return map.shares;
  }

  const PageSource& source_;
  const Predictor::Prepared& prepared_;
  const Adjacency& edges_;
  bool of_graphs_;
  int64_t named_;
  std::vector<int32_t> centres_;  // the examples that have their edges, the most wanted first

  std::unordered_map<NodeId, int64_t> first_row_;  // of a receiver's edges in the next
  Matrix<float> attention_;                        // [edges, the heads of all layers]
  std::vector<Explanation> evidence_;              // for the first centres
  std::vector<int32_t> shown_;
  std::unordered_map<int32_t, size_t> places_;  // in shown_
};

}  // namespace

void add_explorer(const PageSource& source, std::span<const int32_t> first, json& page) {
  Explorer(source, first).add_to(page);
}

}  // namespace flashgat
