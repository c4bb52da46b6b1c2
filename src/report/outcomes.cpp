#include "data/link_pairs.h"
#include "predict/prepared.h"
#include "report/page_parts.h"
#include "train/link_examples.h"

namespace flashgat {
namespace {

using nlohmann::json;

json confusion_of_classes(const ModelSpec& spec, std::span<const int32_t> truth,
                          const Matrix<float>& logits) {
  constexpr size_t kMostShown = 12;
  std::vector<int64_t> counts(spec.class_names.size());
  for (const int32_t label : truth) {
    if (label >= 0) ++counts[label];
  }
  std::vector<int> shown = all_rows(std::ssize(counts));
  std::ranges::stable_sort(shown, std::greater(), [&](int label) { return counts[label]; });
  shown.resize(std::min(shown.size(), kMostShown));
  std::ranges::sort(shown);

  json names = json::array();
  for (const int label : shown) names.push_back(shortened(spec.class_names[label]));
  const bool has_others = shown.size() < counts.size() || std::ranges::min(truth) < 0;
  const size_t side = shown.size() + (has_others ? 1 : 0);
  std::vector cells(side, std::vector<int64_t>(side));
  const auto place = [&](int label) { return std::ranges::find(shown, label) - shown.begin(); };
  for (int64_t row = 0; row < logits.rows(); ++row)
    ++cells[place(truth[row])]
           [place(predicted_classes(spec.task, std::span(logits.row(row), logits.cols()))[0])];
  return {{"kind", "confusion"}, {"names", names}, {"others", has_others}, {"counts", cells}};
}

json confusion_of_labels(const Matrix<float>& truth, const Matrix<float>& logits) {
  std::vector cells(2, std::vector<int64_t>(2));
  for (size_t at = 0; at < truth.values().size(); ++at) {
    if (!std::isnan(truth.values()[at]))
      ++cells[truth.values()[at] > 0 ? 1 : 0][logits.values()[at] > 0 ? 1 : 0];
  }
  return {{"kind", "confusion"}, {"names", {"label absent", "label present"}}, {"counts", cells}};
}

json scatter_of(const ModelSpec& spec, const Matrix<float>& truth, const Matrix<float>& predicted) {
  constexpr int64_t kMostPoints = 1500;
  constexpr int64_t kMostTargets = 12;
  json targets = json::array();
  for (int64_t c = 0; c < std::min(truth.cols(), kMostTargets); ++c) {
    json points = json::array();
    for (int64_t row = 0; row < truth.rows(); row += 1 + truth.rows() / kMostPoints) {
      if (!std::isnan(truth(row, c)))
        points.push_back({rounded(truth(row, c), 7), rounded(predicted(row, c), 7)});
    }
    targets.push_back({{"name", shortened(spec.class_names[c])}, {"points", points}});
  }
  return {{"kind", "scatter"}, {"targets", targets}, {"total", truth.rows()}};
}

// The chances that held-out links get, and those of their negatives.
json link_histograms(const PageSource& source) {
  constexpr size_t kBins = 20;
  const Graph links = pairs_of(source.dataset, source.dataset.test);
  if (links.edge_count() == 0) return {};
  const auto histogram = [&](const Graph& pairs) {
    std::array<int64_t, kBins> counts = {};
    for (const float logit : source.predictor.prepared().links().logits(pairs))
      ++counts[std::min(kBins - 1, static_cast<size_t>(kBins / (1 + std::exp(-double{logit}))))];
    return counts;
  };
  return {{"kind", "links"},
          {"links", histogram(links)},
          {"others", histogram(negatives_for(links, NonEdges(source.dataset)))}};
}

}  // namespace

json test_outcomes(const PageSource& source) {
  const Dataset& dataset = source.dataset;
  if (dataset.level == Level::link) return link_histograms(source);
  const std::vector<int32_t> tested = labelled(dataset.labels, dataset.test);
  if (tested.empty()) return {};
  const Matrix<float> logits = source.predictor.logits(tested);
  if (const auto* classes = std::get_if<std::vector<int32_t>>(&dataset.labels)) {
    std::vector<int32_t> truth(tested.size());
    std::ranges::transform(tested, truth.begin(), [&](int32_t one) { return (*classes)[one]; });
    return confusion_of_classes(source.spec, truth, logits);
  }
  const Matrix<float> truth = select_rows(std::get<Matrix<float>>(dataset.labels), tested);
  return dataset.regression ? scatter_of(source.spec, truth, logits)
                            : confusion_of_labels(truth, logits);
}

}  // namespace flashgat
