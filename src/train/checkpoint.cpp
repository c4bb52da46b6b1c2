#include "train/checkpoint.h"

#include <nlohmann/json.hpp>

#include "io/file.h"
#include "io/stored.h"
#include "predict/spec_json.h"

namespace flashgat {
namespace {

using Json = nlohmann::json;

constexpr StoredFormat kFormat = {"flashgat-checkpoint", "checkpoint", 1};

// With the model's description, all that the weights depend on.
Json settings_of(const RunState& run) {
  const Recipe& recipe = run.prepared.recipe;
  return {{"data", run.prepared.checksum},         {"seed", run.seed},
          {"learning-rate", recipe.learning_rate}, {"l2", recipe.l2},
          {"stop", static_cast<int>(recipe.stop)}, {"graphs-per-step", recipe.graphs_per_step},
          {"class-weights", recipe.class_weights}, {"hidden-links", recipe.hidden_links},
          {"warm-up-steps", recipe.warm_up_steps}};
}

std::map<std::string, MatrixView<float>> tensors_of(const RunState& run) {
  return {{"weights", run.learner.weights()},
          {"kept_weights", run.kept_weights},
          {"adam", run.learner.optimiser().moments()}};
}

void restore(const Json& stored, const RunState& run) {
  const Json settings = settings_of(run);
  for (const auto& setting : stored.at("settings").items()) {
    require(setting.value() == settings.at(setting.key()),
            "it is from a run that differs in its {}; repeat that run's command, or start anew "
            "without resuming",
            setting.key());
  }
  require(spec_from_json(stored.at("model"), stored.at("model_version")) ==
              run.learner.initial_model().spec(),
          "it is from a run with another model; repeat that run's command, or start anew without "
          "resuming");
  run.learner.optimiser().resume(stored.at("steps"));
  for (const Json& row : stored.at("history")) {
    Epoch& epoch = run.history.emplace_back(
        Epoch{static_cast<int>(run.history.size()), row.at(0), {}, row.at(1)});
    if (run.prepared.validation) epoch.validation = {row.at(2), row.at(3)};
  }
  require(std::ssize(run.history) <= run.prepared.recipe.epochs,
          "it has {} epochs already, which is more than were asked for", run.history.size());
}

}  // namespace

void save_checkpoint(const std::filesystem::path& path, const RunState& run) {
  Json history = Json::array();
  for (const Epoch& epoch : run.history) {
    Json& row = history.emplace_back(Json{epoch.train_loss, epoch.seconds});
    if (epoch.validation) row.insert(row.end(), {epoch.validation->loss, epoch.validation->score});
  }
  const Json description = {{"model", spec_to_json(run.learner.initial_model().spec())},
                            {"model_version", kModelVersion},
                            {"settings", settings_of(run)},
                            {"steps", run.learner.optimiser().steps()},
                            {"history", history}};
  StoredFile file = {.description = description.dump()};
  std::map<std::string, Matrix<float>> copies;
  for (const auto& [name, values] : tensors_of(run)) {
    file.tensors[name] =
        TensorFile::Tensor::of(copies[name] = run.prepared.data.backend().fetch<float>(values));
  }
  write_stored(kFormat, file, path);
}

void load_checkpoint(const std::filesystem::path& path, const RunState& run) {
  parse_file(path, [&](std::string_view bytes) {
    StoredFile file = parse_stored(kFormat, bytes);
    try {
      restore(Json::parse(file.description), run);
    } catch (const Json::exception&) {
      fail("the file is damaged: its description cannot be read");
    }
    for (const auto& [name, values] : tensors_of(run)) {
      const std::string_view stored = file.tensors[name].bytes;
      require(stored.size() == values.size() * sizeof(float),
              "the file is damaged: {} has the wrong size", name);
      run.prepared.data.backend().upload(stored.data(), values.data, stored.size());
    }
  });
}

}  // namespace flashgat
