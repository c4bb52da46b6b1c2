#include "report/explain.h"

#include <map>
#include <numeric>

#include "report/field.h"

namespace flashgat {
namespace {

// How an explanation reads the model's outputs.
class Reading {
 public:
  Reading(const Predictor::Prepared& prepared, int32_t example, std::vector<float> whole)
      : spec_(prepared.spec()), whole_(std::move(whole)) {
    if (spec_.level == Level::link) {
      const float* embedding = prepared.links().embeddings().row(example);
      length_ =
          std::sqrt(std::inner_product(embedding, embedding + whole_.size(), embedding, 1e-30));
    } else if (spec_.task != Task::regression) {
      output_ = static_cast<int>(std::ranges::max_element(whole_) - whole_.begin());
    }
  }

  int output() const { return output_; }
  const std::vector<float>& whole() const { return whole_; }

  /// A number, a relative distance, or log-odds.
  double level(const std::vector<float>& outputs) const {
    double total = 0;
    if (spec_.level == Level::link) {
      for (size_t c = 0; c < outputs.size(); ++c) total += std::pow(outputs[c] - whole_[c], 2);
      return std::sqrt(total) / length_;
    }
    if (spec_.task == Task::regression) return spec_.targets[output_].restore(outputs[output_]);
    if (spec_.task == Task::multi_label) return outputs[output_];
    const float largest = std::ranges::max(outputs);
    for (int c = 0; c < std::ssize(outputs); ++c)
      total += c == output_ ? 0 : std::exp(double{outputs[c]} - largest);
    return outputs[output_] - largest - std::log(std::max(total, 1e-300));
  }
  double value(double level) const {
    return spec_.level == Level::link || spec_.task == Task::regression
               ? level
               : 1 / (1 + std::exp(-level));
  }

 private:
  const ModelSpec& spec_;
  std::vector<float> whole_;
  int output_ = 0;
  double length_ = 1;
};

// Each row's share, from the last layer back. `attention` has [entries, heads] for each layer.
std::vector<double> roll_out(const Field& field, const ModelSpec& spec,
                             std::span<const Matrix<float>> attention) {
  const Adjacency& edges = field.edges();
  std::vector<double> shares(edges.cols);
  for (const NodeId row : field.targets())
    shares[row] = 1 / static_cast<double>(field.targets().size());
  size_t hop = attention.size();
  for (auto layer = spec.layers.rbegin(); layer != spec.layers.rend(); ++layer) {
    if (layer->score == Score::none) continue;
    const Matrix<float>& weights = attention[--hop];
    const std::vector<double> later = std::exchange(shares, std::vector<double>(edges.cols));
    for (int64_t row = 0; row < edges.cols; ++row) {
      if (later[row] == 0) continue;
      const double passed = edges.row_size(row) == 0            ? 0
                            : layer->residual == Residual::none ? later[row]
                                                                : later[row] / 2;
      shares[row] += later[row] - passed;
      for (int64_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at)
        shares[edges.indices[at]] +=
            passed * std::accumulate(weights.row(at), weights.row(at + 1), 0.0) / layer->heads;
    }
  }
  return shares;
}

// With the field's rows for nodes, the largest rollout first. Repeated edges count as one.
std::vector<Influence> edges_into_targets(const Field& field,
                                          std::span<const Matrix<float>> attention,
                                          std::span<const double> shares) {
  const Adjacency& edges = field.edges();
  std::vector<Influence> found;
  for (const NodeId row : field.targets()) {
    std::map<NodeId, std::vector<float>> by_sender;
    for (int64_t at = edges.offsets[row]; at < edges.offsets[row + 1]; ++at) {
      if (edges.indices[at] == row) continue;
      std::vector<float>& means =
          by_sender.try_emplace(edges.indices[at], attention.size()).first->second;
      for (size_t hop = 0; hop < attention.size(); ++hop) {
        const Matrix<float>& weights = attention[hop];
        means[hop] += std::accumulate(weights.row(at), weights.row(at + 1), 0.0F) /
                      static_cast<float>(weights.cols());
      }
    }
    for (auto& [sender, means] : by_sender)
      found.push_back({sender, row, std::move(means), static_cast<float>(shares[sender])});
  }
  std::ranges::stable_sort(found, std::greater(), &Influence::rollout);
  return found;
}

}  // namespace

Explanation explain_within(const Predictor& predictor, int32_t example, Effort& effort) {
  constexpr int64_t kCyclesOfAnyRun = 30'000;
  const Predictor::Prepared& prepared = predictor.prepared();
  const ModelSpec& spec = prepared.spec();
  Field field = spec.level == Level::graph ? Field::of_graph(prepared, example)
                                           : Field::of_nodes(prepared, {&example, 1});
  std::vector<Matrix<float>> attention;
  const Reading reading(
      prepared, example,
      field.run({[&](size_t, ConstView<float> layer) { attention.emplace_back(layer); }, true}));
  const double level = reading.level(reading.whole());
  const std::vector<double> shares = roll_out(field, spec, attention);
  Explanation found = {reading.output(), static_cast<float>(reading.value(level)),
                       edges_into_targets(field, attention, shares)};

  const int64_t cycles = 3 * field.cycles() + kCyclesOfAnyRun;  // with the copies that a try makes
  const auto tries = static_cast<size_t>(std::max(effort.least_tries, effort.cycles / cycles));
  std::map<std::pair<NodeId, NodeId>, double> level_without;
  const auto key = [&](const Influence& edge) {
    return spec.encoding.directed || edge.sender < edge.receiver
               ? std::pair(edge.sender, edge.receiver)
               : std::pair(edge.receiver, edge.sender);
  };
  for (Influence& edge : found.edges) {
    if (!level_without.contains(key(edge))) {
      if (level_without.size() == tries) continue;
      level_without[key(edge)] = reading.level(field.run_without(edge.sender, edge.receiver));
    }
    edge.change =
        static_cast<float>(reading.value(level_without[key(edge)]) - reading.value(level));
  }
  effort.spent = cycles * (2 + std::ssize(level_without));
  std::ranges::stable_sort(found.edges, std::greater(), [&](const Influence& edge) {
    return edge.change ? std::abs(level_without[key(edge)] - level) : -1;
  });

  for (Influence& edge : found.edges)
    std::tie(edge.sender, edge.receiver) =
        std::pair(field.node(edge.sender), field.node(edge.receiver));
  for (int64_t row = 0; row < std::ssize(shares); ++row) {
    if (shares[row] > 0)
      found.rollout.push_back({field.node(row), static_cast<float>(shares[row])});
  }
  std::ranges::stable_sort(found.rollout, std::greater(), &Rollout::share);
  return found;
}

Explanation explain(const Predictor& predictor, int32_t example) {
  Effort effort = {.cycles = 10'000'000'000, .least_tries = 10};
  return explain_within(predictor, example, effort);
}

}  // namespace flashgat
