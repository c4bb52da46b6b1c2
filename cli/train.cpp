#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "comparison.h"
#include "core/check.h"
#include "flashgat/threads.h"
#include "predictions.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

// Statistics of no values are NaN, which JSON writes as null.
class Sample {
 public:
  void add(double value) { values_.push_back(value); }
  void add(const std::optional<Evaluation>& evaluation) {
    if (evaluation && !std::isnan(evaluation->score)) add(evaluation->score);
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

struct Runs {  // NOLINT(bugprone-exception-escape): said of any struct that holds JSON
  Sample test;
  Sample validation;
  Sample train_loss;
  Sample epochs;
  Sample epoch_seconds;
  std::optional<Trained> best;  // on validation
  Comparison comparison;
  Json data;
  Recipe recipe;
  int best_run = 0;
  std::vector<Figure> best_figures;

  void add(int run, Trained trained, std::vector<Figure> figures) {
    comparison.add(figures);
    test.add(trained.test);
    validation.add(trained.validation);
    if (!trained.history.empty()) train_loss.add(trained.history.back().train_loss);
    epochs.add(static_cast<double>(trained.history.size()));
    for (const Epoch& epoch : trained.history) epoch_seconds.add(epoch.seconds);
    if (!best || (trained.validation && best->validation &&
                  is_better(trained.model.spec().task, trained.validation->score,
                            best->validation->score))) {
      best = std::move(trained);
      best_run = run;
      best_figures = std::move(figures);
    }
  }
};

void print_epoch(const Epoch& epoch, const Dataset& dataset, const Recipe& recipe) {
  const bool auc = recipe.auc && dataset.class_count() == 2;
  const char* label = dataset.task() == Task::multi_label ? "Micro-F1"
                      : auc                               ? "ROC AUC"
                                                          : "Accuracy";
  const std::string score =
      epoch.validation ? fmt::format(" | {} {:.4f}", label, epoch.validation->score) : "";
  print_result(fmt::format("Epoch {:05d} | Loss {:.4f}{} | Time {:.4f}", epoch.index,
                           epoch.train_loss, score, epoch.seconds));
}

// Shows one run among several. With early stopping, it expects no new best to come.
EpochCallback progress(ProgressBar& bar, const Recipe& recipe, Task task, int run, int runs,
                       const char* what) {
  return [=, &bar, best = std::optional<Epoch>()](const Epoch& epoch) mutable {
    if (epoch.validation &&
        (!best || !is_better(task, best->validation->score, epoch.validation->score)))
      best = epoch;
    const int64_t end =
        recipe.stop == Stop::never
            ? recipe.epochs
            : std::min<int64_t>(recipe.epochs, int64_t{best->index} + recipe.patience);
    const double done = std::min(1.0, (epoch.index + 1.0) / static_cast<double>(end));
    bar.show((run + done) / runs,
             fmt::format("{}{}epoch {}, loss {:.4f}",
                         runs > 1 ? fmt::format("run {} of {}, ", run + 1, runs) : "", what,
                         epoch.index, epoch.train_loss));
  };
}

std::filesystem::path checkpoint_of(const Arguments& arguments) {
  return arguments.out.empty() || arguments.trainings() > 1 ? "" : arguments.out + ".checkpoint";
}

RunOptions run_options(const Arguments& arguments, uint64_t seed) {
  RunOptions options = {seed,
                        {},
                        was_interrupted,
                        checkpoint_of(arguments),
                        static_cast<double>(arguments.checkpoint_seconds)};
  const bool exists = std::filesystem::exists(options.checkpoint);
  options.resume = arguments.resume && exists;
  if (arguments.resume || exists) {
    print_note(fmt::format("{} {}",
                           options.resume ? "Going on from"
                           : exists       ? "Starting anew; --resume would go on from"
                                          : "Starting anew, since there is no",
                           options.checkpoint.string()));
  }
  return options;
}

// The seeds in turn, each with all its folds.
uint64_t seed_of(const Arguments& arguments, int run) {
  return static_cast<uint64_t>(arguments.seed) + run / std::max(arguments.folds, 1);
}

const EncodedTables& fit(const Arguments& arguments, Data& data, int run) {
  return data.fit(seed_of(arguments, run), {run % std::max(arguments.folds, 1), arguments.folds});
}

Runs train_all(const Arguments& arguments, Data& data) {
  const int count = arguments.trainings();
  Runs runs;
  ProgressBar bar;
  std::optional<Trainer> trainer;
  for (int run = 0; run < count && !(runs.best && was_interrupted()); ++run) {
    const EncodedTables& encoded = fit(arguments, data, run);
    const Dataset& dataset = encoded.dataset;
    const Recipe& recipe = runs.recipe =
        with_settings(load_recipe(arguments.recipe, dataset), arguments.settings);
    if (run == 0) print_note(describe(encoded, recipe.directed));
    if (run == 0) runs.data = to_json(encoded);
    require<UsageError>(
        dataset.class_count() > 0, "name the column to predict with --target, in the table of {}",
        dataset.level == Level::graph ? "--graphs" : "--nodes, or predict edges with --task link");
    stop_if_interrupted();
    if (run == 0 || data.from_tables()) trainer.emplace(dataset, recipe, arguments.device);

    RunOptions options = run_options(arguments, seed_of(arguments, run));
    options.on_epoch = progress(bar, recipe, dataset.task(), run, count, "");
    if (count == 1 && !arguments.json && !data.from_tables()) {
      options.on_epoch = [&](const Epoch& epoch) { print_epoch(epoch, dataset, recipe); };
    }
    Trained trained = trainer->run(options);
    std::vector<Figure> figures;
    if (data.from_tables())
      figures = report(trained.model, dataset, dataset.test, arguments.device);
    runs.add(run, std::move(trained), std::move(figures));
  }
  return runs;
}

void train_without_graph(const Arguments& arguments, Data& data, Runs& runs) {
  Recipe recipe = runs.recipe;
  recipe.hops = 0;
  ProgressBar bar;
  for (int run = 0; run < arguments.trainings(); ++run) {
    const Dataset& dataset = fit(arguments, data, run).dataset;
    if (dataset.test.empty()) return;
    const Trained trained = Trainer(dataset, recipe, arguments.device)
                                .run({seed_of(arguments, run),
                                      progress(bar, recipe, dataset.task(), run,
                                               arguments.trainings(), "without the graph, "),
                                      was_interrupted});
    stop_if_interrupted();
    const std::vector<Figure> figures =
        report(trained.model, dataset, dataset.test, arguments.device);
    runs.comparison.add_without_graph(figures);
    for (size_t i = 0; run == runs.best_run && i < figures.size(); ++i)
      runs.best_figures.at(i).without_graph = figures[i].model;
  }
}

void save(const Arguments& arguments, const Trained& best) {
  // What an unfinished run has so far must not replace a finished model.
  const bool beside = was_interrupted() && std::filesystem::exists(arguments.out);
  const std::string path = arguments.out + (beside ? ".interrupted" : "");
  best.model.save(path);
  print_note(
      fmt::format("Saved the {} to {}", was_interrupted() ? "best model so far" : "model", path));
  if (best.interrupted && arguments.trainings() == 1)
    return print_note("Add --resume to the same command to go on.");
  if (arguments.trainings() == 1) std::filesystem::remove(checkpoint_of(arguments));
}

void write_report(const Arguments& arguments, Data& data, const Runs& runs) {
  const Model& model = runs.best->model;
  std::string note;
  if (arguments.trainings() > 1) {
    note = fmt::format(
        "This is the best on validation of {} {}. Over them all, the test {} is {:.3f} ± {:.3f}.",
        arguments.trainings(), arguments.folds > 0 ? "folds" : "runs",
        metric_label(metric_name(model.spec())), runs.test.mean(), runs.test.deviation());
  }
  write_page(arguments, arguments.report, model, fit(arguments, data, runs.best_run),
             runs.best_figures, note);
}

Json history_json(const Trained& trained) {
  Json history = Json::array();
  for (const Epoch& epoch : trained.history) {
    history.push_back(
        {{"train_loss", epoch.train_loss}, {"validation", score_json(epoch.validation)}});
  }
  return history;
}

Json summary_json(const Arguments& arguments, const Runs& runs) {
  const double epochs = runs.epochs.mean();
  Json json = {{"metric", metric_name(runs.best->model.spec())},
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
  json.update(runs.data);
  if (arguments.folds > 0) json["folds"] = arguments.folds;
  if (json.contains("summary")) json["report"] = runs.comparison.json();
  json["test_by_run"] = runs.test.values();
  if (arguments.trainings() == 1) json["history"] = history_json(*runs.best);
  return json;
}

void print_summary(const Arguments& arguments, const Runs& runs) {
  const Trained& best = *runs.best;
  if (arguments.trainings() == 1 && best.kept_epoch + 1 < std::ssize(best.history)) {
    print_note(
        fmt::format("Kept the weights of epoch {}, the best on validation.", best.kept_epoch));
  }
  const auto print = [&](const char* split, const Sample& scores) {
    if (scores.values().empty()) return;
    const std::string spread =
        arguments.trainings() > 1
            ? fmt::format(" ± {:.4f} over {} {}", scores.deviation(), arguments.trainings(),
                          arguments.folds > 0 ? "folds" : "runs")
            : "";
    print_result(fmt::format("{} {} {:.4f}{}", split, metric_label(metric_name(best.model.spec())),
                             scores.mean(), spread));
  };
  runs.comparison.print("Test");
  if (arguments.trainings() > 1) print("Validation", runs.validation);
  print("Test", runs.test);
}

}  // namespace

void train(const Arguments& arguments) {
  // A bad flag should not wait for the data.
  with_settings(load_recipe(arguments.recipe,
                            arguments.has_files() || !arguments.tables.empty() ? "tables" : ""),
                arguments.settings);
  check_outputs(arguments, {arguments.out, arguments.report});
  Data data(arguments);
  Runs runs = train_all(arguments, data);
  if (!arguments.out.empty()) save(arguments, *runs.best);
  stop_if_interrupted();
  if (data.from_tables() && !arguments.no_baseline) train_without_graph(arguments, data, runs);
  if (!arguments.report.empty()) write_report(arguments, data, runs);
  if (arguments.json) return print_json(summary_json(arguments, runs));
  print_summary(arguments, runs);
}

}  // namespace flashgat::cli
