// The metrics of a report. Those over several classes or targets are means of each one's.
#include "train/figures.h"

#include <numeric>

#include "data/scaling.h"
#include "ops/ranking.h"
#include "train/targets.h"

namespace flashgat {
namespace {

using Values = std::vector<std::pair<const char*, double>>;

// [nodes, logits], with classes one-hot. An unseen class has no 1.
Matrix<float> truth_of(const Labels& labels, std::span<const NodeId> nodes, int64_t logits) {
  if (const auto* rows = std::get_if<Matrix<float>>(&labels)) return select_rows(*rows, nodes);
  Matrix<float> truth(std::ssize(nodes), logits);
  for (int64_t row = 0; row < truth.rows(); ++row) {
    const int32_t label = std::get<std::vector<int32_t>>(labels)[nodes[row]];
    if (label >= 0) truth(row, label) = 1;
  }
  return truth;
}

std::vector<double> present(const Matrix<float>& values, int64_t column) {
  std::vector<double> found;
  for (int64_t row = 0; row < values.rows(); ++row) {
    if (!std::isnan(values(row, column))) found.push_back(values(row, column));
  }
  return found;
}

class Mean {
 public:
  void add(double value) {
    total_ += value;
    ++count_;
  }
  double value() const { return total_ / count_; }  // NaN of nothing

 private:
  double total_ = 0;
  double count_ = 0;
};

Values class_values(Task task, const Matrix<float>& truth, const Matrix<float>& logits) {
  Matrix<float> said(truth.rows(), truth.cols());
  for (int64_t row = 0; row < truth.rows(); ++row) {
    for (const int c : predicted_classes(task, std::span(logits.row(row), logits.cols())))
      said(row, c) = 1;
  }
  const bool binary = task == Task::classes && truth.cols() == 2;
  const Matrix<float> chances = probabilities(task, logits);
  Mean f1;
  Mean auc;
  int64_t all_hits = 0;
  int64_t all_claims = 0;  // rows said or known to have the class
  for (int64_t c = 0; c < truth.cols(); ++c) {
    std::array<std::vector<float>, 2> scores;
    int64_t hits = 0;
    int64_t claims = 0;
    for (int64_t row = 0; row < truth.rows(); ++row) {
      if (std::isnan(truth(row, c))) continue;
      const auto has = static_cast<int>(truth(row, c));
      // Differences of logits keep the order that rounded probabilities lose.
      scores[has].push_back(binary ? logits(row, c) - logits(row, 1 - c) : chances(row, c));
      hits += has * static_cast<int64_t>(said(row, c));
      claims += has + static_cast<int64_t>(said(row, c));
    }
    if (claims > 0) f1.add(ratio(2 * hits, claims));
    const int64_t pairs = std::ssize(scores[0]) * std::ssize(scores[1]);
    if (pairs > 0) auc.add(ratio(count_ordered_pairs(scores[1], scores[0]), 2 * pairs));
    all_hits += hits;
    all_claims += claims;
  }
  return {task == Task::classes ? std::pair("accuracy", ratio(all_hits, truth.rows()))
                                : std::pair("micro_f1", ratio(2 * all_hits, all_claims)),
          {"macro_f1", f1.value()},
          {"roc_auc", auc.value()}};
}

Values number_values(std::span<const Scaling> targets, const Matrix<float>& truth,
                     const Matrix<float>& logits) {
  Mean absolute;
  Mean squared;
  Mean r2;
  for (int64_t c = 0; c < truth.cols(); ++c) {
    Mean own;
    for (int64_t row = 0; row < truth.rows(); ++row) {
      if (std::isnan(truth(row, c))) continue;
      const double error = logits(row, c) - targets[c].standardise(truth(row, c));
      own.add(error * error);
      const double unit = targets.size() == 1 ? targets[c].deviation : 1;  // as Targets has it
      absolute.add(std::abs(error) * unit);
      squared.add(std::pow(error * unit, 2));
    }
    const double spread = fit_scaling(present(truth, c)).deviation / targets[c].deviation;
    if (!std::isnan(own.value())) r2.add(1 - own.value() / (spread * spread));
  }
  return {{"mae", absolute.value()}, {"rmse", std::sqrt(squared.value())}, {"r2", r2.value()}};
}

// Logits for every row from guess(column, the training labels in it).
template <class Guess>
Matrix<float> repeated_guess(const Matrix<float>& training, int64_t rows, const Guess& guess) {
  Matrix<float> logits(rows, training.cols());
  for (int64_t c = 0; c < logits.cols(); ++c) {
    std::vector<double> labels = present(training, c);
    const auto value = static_cast<float>(labels.empty() ? 0 : guess(c, labels));
    for (int64_t row = 0; row < rows; ++row) logits(row, c) = value;
  }
  return logits;
}

}  // namespace

std::vector<Figure> figures(const ModelSpec& spec, const Dataset& dataset,
                            std::span<const NodeId> nodes, const Matrix<float>& logits) {
  const Matrix<float> truth = truth_of(dataset.labels, nodes, logits.cols());
  const Matrix<float> training =
      truth_of(dataset.labels, labelled(dataset.labels, dataset.train), logits.cols());
  const auto values = [&](const Matrix<float>& some) {
    return spec.task == Task::regression ? number_values(spec.targets, truth, some)
                                         : class_values(spec.task, truth, some);
  };
  Values constant = values(repeated_guess(training, truth.rows(), [&](int64_t c, auto& labels) {
    const double mean = fit_scaling(labels).mean;
    return spec.task == Task::regression ? spec.targets[c].standardise(mean) : mean - 0.5;
  }));
  if (spec.task == Task::regression) {  // the absolute error is least at the median
    constant[0] = values(repeated_guess(training, truth.rows(), [&](int64_t c, auto& labels) {
      std::ranges::nth_element(labels, labels.begin() + std::ssize(labels) / 2);
      return spec.targets[c].standardise(labels[labels.size() / 2]);
    }))[0];
  }
  std::vector<Figure> found;
  for (const auto& [name, value] : values(logits))
    found.push_back({name, value, constant[found.size()].second});
  return found;
}

}  // namespace flashgat
