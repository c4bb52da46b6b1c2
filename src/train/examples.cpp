#include "train/examples.h"

#include "predict/encode.h"

namespace flashgat {

bool has_batch_statistics(const ModelSpec& spec) {
  return std::ranges::count(spec.layers, Norm::batch, &LayerOptions::norm) > 0;
}

NetworkInput Problem::input(std::span<const NodeId> nodes, std::span<const NodeId> shown,
                            bool for_training) const {
  const size_t hops = hops_of(spec.layers);
  if (spec.level == Level::graph) return data.of_graphs(hops, nodes);
  const bool shows_labels = spec.encoding.label_input;
  if (!shows_labels && !(for_training && has_batch_statistics(spec)))
    return data.around(hops, nodes);
  NetworkInput whole = data.whole(hops, nodes);
  if (shows_labels) {
    const Csr<float> columns = label_columns(spec, labels, data.graph().node_count(), shown);
    whole.features = data.features().beside(columns).place(data.backend());
  }
  return whole;
}

std::optional<Examples> Examples::of(const Problem& problem, std::span<const NodeId> nodes,
                                     std::span<const NodeId> shown, bool for_training) {
  const std::vector<NodeId> known = labelled(problem.labels, nodes);
  if (known.empty()) return {};
  NetworkInput input = problem.input(known, shown, for_training);
  Targets targets(
      problem.data.backend(), problem.spec,
      labels_by_row(problem.spec, problem.labels, known, {input.target_rows, input.output_rows()}),
      for_training);
  return Examples{std::move(input), std::move(targets)};
}

std::optional<Evaluation> score(const std::optional<Examples>& examples,
                                PlacedWeights<const float> weights, NetworkPass& pass) {
  if (!examples) return {};
  Array<LossTotals> totals;
  examples->score(pass, weights, totals.resize(pass.backend(), 1, 1).data);
  return examples->targets.evaluation(pass.backend().fetch<LossTotals>(totals)(0, 0));
}

}  // namespace flashgat
