#include <fmt/core.h>

#include "data.h"
#include "terminal.h"

namespace flashgat::cli {

void evaluate(const Arguments& arguments) {
  const Model model = Model::load(arguments.model);
  const Dataset dataset = open_dataset(arguments);
  const Task task = model.spec().task;
  Json json = {{"metric", metric_name(task)}};
  const auto report = [&](const std::string& key, const char* title,
                          const std::vector<NodeId>& nodes) {
    const std::optional<Evaluation> result =
        flashgat::evaluate(model, dataset, nodes, arguments.device);
    if (json.size() == 1) print_note(describe(dataset));  // once the data is known to fit
    json[key] = score_json(result);
    json[key + "_loss"] = result ? Json(result->loss) : Json();
    if (!result || arguments.json) return;
    print_result(fmt::format("{} {} {:.4f}", title, metric_label(task), result->score));
  };
  report("train", "Train", dataset.train);
  report("validation", "Validation", dataset.validation);
  report("test", "Test", dataset.test);
  json.update(to_json(dataset));
  if (arguments.json) print_json(json);
}

}  // namespace flashgat::cli
