#include <fmt/core.h>

#include "comparison.h"
#include "terminal.h"

namespace flashgat::cli {

void evaluate(const Arguments& arguments) {
  const Model model = Model::load(arguments.model);
  Data data(arguments, &model);
  const EncodedTables& encoded = data.for_model(TargetUse::required);
  const Dataset& dataset = encoded.dataset;
  const std::string_view metric = metric_name(model.spec());
  Json json = {{"metric", metric}};
  const auto score = [&](const std::string& key, const char* title,
                         const std::vector<NodeId>& nodes) {
    const std::optional<Evaluation> result =
        flashgat::evaluate(model, dataset, nodes, arguments.device);
    if (json.size() == 1)
      print_note(
          describe(encoded, model.spec().encoding.directed));  // once the data is known to fit
    json[key] = score_json(result);
    json[key + "_loss"] = result ? Json(result->loss) : Json();
    if (!result || arguments.json) return;
    print_result(fmt::format("{} {} {:.4f}", title, metric_label(metric), result->score));
  };
  score("train", "Train", dataset.train);
  score("validation", "Validation", dataset.validation);
  score("test", "Test", dataset.test);
  json.update(to_json(encoded));
  if (data.from_tables()) {
    Comparison comparison;
    comparison.add(report(model, dataset, dataset.test, arguments.device));
    json["report"] = comparison.json();
    if (!arguments.json) comparison.print("Test");
  }
  if (arguments.json) print_json(json);
}

}  // namespace flashgat::cli
