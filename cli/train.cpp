#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "data.h"
#include "flashgat/threads.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

// Statistics of no values are NaN, which JSON writes as null.
class Sample {
 public:
  void add(double value) { values_.push_back(value); }
  void add(const std::optional<Evaluation>& evaluation) {
    if (evaluation) add(evaluation->score);
  }

  const std::vector<double>& values() const { return values_; }
  double mean() const { return std::accumulate(values_.begin(), values_.end(), 0.0) / size(); }
  double deviation() const {
    const double centre = mean();
    double squares = 0;
    for (const double value : values_) squares += (value - centre) * (value - centre);
    return values_.empty() ? NAN : std::sqrt(squares / std::max(1.0, size() - 1));
  }
  double median() const {
    std::vector<double> sorted = values_;
    std::ranges::sort(sorted);
    return sorted.empty() ? NAN : (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
  }

 private:
  double size() const { return static_cast<double>(values_.size()); }
  std::vector<double> values_;
};

struct Runs {
  Sample test;
  Sample validation;
  Sample train_loss;
  Sample epochs;
  Sample epoch_seconds;
  std::optional<Trained> best;  // on validation

  void add(Trained trained) {
    test.add(trained.test);
    validation.add(trained.validation);
    if (!trained.history.empty()) train_loss.add(trained.history.back().train_loss);
    epochs.add(static_cast<double>(trained.history.size()));
    for (const Epoch& epoch : trained.history) epoch_seconds.add(epoch.seconds);
    if (!best || (trained.validation && trained.validation->score > best->validation->score)) {
      best = std::move(trained);
    }
  }
};

void print_epoch(const Epoch& epoch, bool multi_label) {
  const std::string score = epoch.validation
                                ? fmt::format(" | {} {:.4f}", multi_label ? "Micro-F1" : "Accuracy",
                                              epoch.validation->score)
                                : "";
  print_result(fmt::format("Epoch {:05d} | Loss {:.4f}{} | Time {:.4f}", epoch.index,
                           epoch.train_loss, score, epoch.seconds));
}

Runs train_all(const Arguments& arguments, const Dataset& dataset, const Recipe& recipe) {
  const Trainer trainer(dataset, recipe, arguments.device);
  const bool prints_epochs = arguments.runs == 1 && !arguments.json;
  Runs runs;
  ProgressBar bar;
  for (int run = 0; run < arguments.runs; ++run) {
    const std::string label = fmt::format("run {} of {}", run + 1, arguments.runs);
    runs.add(trainer.run(static_cast<uint64_t>(arguments.seed) + run, [&](const Epoch& epoch) {
      stop_if_interrupted();
      if (prints_epochs)
        return print_epoch(epoch, std::holds_alternative<Matrix<float>>(dataset.labels));
      bar.show((run + static_cast<double>(epoch.index) / recipe.epochs) / arguments.runs, label);
    }));
  }
  return runs;
}

Json history_json(const Trained& trained) {
  Json history = Json::array();
  for (const Epoch& epoch : trained.history) {
    history.push_back(
        {{"train_loss", epoch.train_loss}, {"validation", score_json(epoch.validation)}});
  }
  return history;
}

Json summary_json(const Arguments& arguments, const Dataset& dataset, const Runs& runs) {
  const double epochs = runs.epochs.mean();
  Json json = {{"metric", metric_name(runs.best->model.spec().task)},
               {"test", runs.test.mean()},
               {"test_std", runs.test.deviation()},
               {"validation", runs.validation.mean()},
               {"train_loss", runs.train_loss.mean()},
               {"runs", arguments.runs},
               {"epochs", epochs == std::floor(epochs) ? Json(std::lround(epochs)) : Json(epochs)},
               {"epoch_ms", 1000 * runs.epoch_seconds.median()},
               {"seed", arguments.seed},
               {"threads", threads()},
               {"device", arguments.device.name()}};
  json.update(to_json(dataset));
  json["test_by_run"] = runs.test.values();
  if (arguments.runs == 1) json["history"] = history_json(*runs.best);
  return json;
}

void print_summary(const Arguments& arguments, const Runs& runs) {
  const Trained& best = *runs.best;
  if (arguments.runs == 1 && best.kept_epoch + 1 < std::ssize(best.history)) {
    print_note(
        fmt::format("Kept the weights of epoch {}, the best on validation.", best.kept_epoch));
  }
  const auto print = [&](const char* split, const Sample& scores) {
    if (scores.values().empty()) return;
    const std::string spread = arguments.runs > 1 ? fmt::format(" ± {:.4f} over {} runs",
                                                                scores.deviation(), arguments.runs)
                                                  : "";
    print_result(fmt::format("{} {} {:.4f}{}", split, metric_label(best.model.spec().task),
                             scores.mean(), spread));
  };
  if (arguments.runs > 1) print("Validation", runs.validation);
  print("Test", runs.test);
}

}  // namespace

void train(const Arguments& arguments) {
  const auto recipe_for = [&](std::string_view dataset) {
    return with_settings(load_recipe(arguments.recipe, dataset), arguments.settings);
  };
  recipe_for("");  // a bad flag should not have to wait for a download
  check_output(arguments);
  const Dataset dataset = open_dataset(arguments);
  print_note(describe(dataset));

  const Runs runs = train_all(arguments, dataset, recipe_for(dataset.name));
  if (!arguments.out.empty()) {
    runs.best->model.save(arguments.out);
    print_note(fmt::format("Saved the model to {}", arguments.out));
  }
  if (arguments.json) return print_json(summary_json(arguments, dataset, runs));
  print_summary(arguments, runs);
}

}  // namespace flashgat::cli
