#include "train/feeds.h"

#include <map>

#include "train/link_examples.h"

namespace flashgat {
namespace {

// Calls visit(span) for each batch of a shuffled copy. A size of 0 is all.
template <class Item, class Visit>
void for_each_shuffled_batch(std::vector<Item> items, RandomKey key, size_t size,
                             const Visit& visit) {
  RandomStream(key).shuffle(std::span(items));
  if (size == 0) size = items.size();
  for (size_t first = 0; first < items.size(); first += size)
    visit(std::span<const Item>(items).subspan(first, std::min(size, items.size() - first)));
}

}  // namespace

Feed hidden_label_feed(const Problem& problem, std::vector<NodeId> labelled) {
  return [problem, labelled = std::move(labelled)](RandomKey key, int epoch, const auto& step) {
    for_each_shuffled_batch(
        labelled, key.derive(Purpose::hidden_labels).derive(epoch), 0, [&](auto nodes) {
          const size_t shown = nodes.size() / 2;
          step(Batch::of(*Examples::of(problem, nodes.subspan(shown), nodes.first(shown), true)));
        });
  };
}

Feed node_group_feed(const Problem& problem, const Dataset& dataset, int graphs_per_step) {
  std::map<int32_t, std::vector<NodeId>> groups;
  for (const NodeId node : dataset.train) groups[dataset.graph_of_node[node]].push_back(node);
  std::vector<int32_t> graphs;
  graphs.reserve(groups.size());
  for (const auto& group : groups) graphs.push_back(group.first);
  return [=](RandomKey key, int epoch, const auto& step) {
    for_each_shuffled_batch(graphs, key.derive(Purpose::graph_order).derive(epoch), graphs_per_step,
                            [&](auto some) {
                              std::vector<NodeId> nodes;
                              for (const int32_t graph : some)
                                std::ranges::copy(groups.at(graph), std::back_inserter(nodes));
                              if (const auto examples = Examples::of(problem, nodes, {}, true))
                                step(Batch::of(*examples));
                            });
  };
}

Feed graph_feed(const Problem& problem, std::vector<int32_t> labelled, int graphs_per_step) {
  return [=, labelled = std::move(labelled)](RandomKey key, int epoch, const auto& step) {
    for_each_shuffled_batch(
        labelled, key.derive(Purpose::graph_order).derive(epoch), graphs_per_step,
        [&](auto graphs) {
          const GraphParts parts = has_batch_statistics(problem.spec) ? GraphParts{{graphs}}
                                                                      : problem.data.parts(graphs);
          const auto for_each_part = [&](int task, const Batch::Learn& learn) {
            for (const std::span<const int32_t> part : parts.of(task))
              learn(*Examples::of(problem, part, {}, true));
          };
          step(Batch{for_each_part, count_labels(problem.labels, graphs), parts.tasks});
        });
  };
}

Feed link_feed(const Problem& problem, Graph pairs, NonEdges non_edges, double hidden) {
  return [=, pairs = std::move(pairs), non_edges = std::move(non_edges)](RandomKey key, int epoch,
                                                                         const auto& step) {
    const auto examples_of = [&](const Adjacency& positives) {
      return link_examples(problem.spec, problem.data,
                           {positives, non_edges, NonEdges::Pool::training,
                            key.derive(Purpose::negatives).derive(epoch)});
    };
    const Adjacency& all = pairs.block()->by_receiver();
    if (hidden == 0) return step(Batch::of(examples_of(all)));

    const auto is_hidden = [choice = key.derive(Purpose::hidden_links).derive(epoch),
                            bar = static_cast<uint64_t>(hidden * 0x1p53)](NodeId a, NodeId b) {
      return pair_bits(choice, a, b) >> 11 < bar;
    };
    const Adjacency& messages = problem.data.graph().block()->by_receiver();
    std::array<Adjacency, 2> kept;
    parallel_for(2, [&](int task) {
      kept[task] =
          task == 0
              ? filtered(messages, [&](NodeId a, NodeId b) { return a == b || !is_hidden(a, b); })
              : filtered(all, is_hidden);
    });
    Examples examples = examples_of(kept[1].entries() > 0 ? kept[1] : all);
    std::ranges::fill(examples.input.blocks,
                      problem.data.backend().place(std::make_shared<Block>(
                          std::move(kept[0]), std::vector<NodeId>(), messages.entries())));
    step(Batch::of(examples));
  };
}

}  // namespace flashgat
