#include <fmt/format.h>

#include "predictions.h"
#include "terminal.h"

namespace flashgat::cli {

void predict(const Arguments& arguments) {
  check_outputs(arguments, {arguments.out, arguments.embeddings, id_file_of(arguments.embeddings),
                            arguments.node_embeddings, id_file_of(arguments.node_embeddings)});
  const Model model = Model::load(arguments.model);
  const ModelSpec& spec = model.spec();
  const bool asks_for_links = !arguments.pairs.empty() || arguments.top > 0;
  require<UsageError>(spec.level == Level::link || !asks_for_links,
                      "--pairs and --top are for a model that was trained with --task link");
  Data data(arguments, &model);
  const EncodedTables& encoded =
      data.for_model(spec.encoding.label_input ? TargetUse::if_present : TargetUse::ignored);
  const Predictor predictor(model, encoded.dataset, arguments.device);
  const Query query = {arguments, spec, encoded.dataset, predictor,
                       find_chosen(arguments, spec.level, encoded.dataset)};

  Json written = Json::object();
  const bool embeds = !arguments.embeddings.empty() || !arguments.node_embeddings.empty();
  const bool predicts = !embeds || !arguments.out.empty() || asks_for_links;
  const bool as_json = predicts && arguments.json && arguments.out.empty();
  if (predicts) {
    Output csv(arguments.out);
    const int64_t rows = (spec.level == Level::link ? write_links : write_predictions)(
        query, as_json ? nullptr : &csv);
    csv.commit();
    written = {{"out", arguments.out}, {"rows", rows}};
  }
  print_note(
      describe(encoded, spec.encoding.directed));  // once all that was asked for is known to exist
  if (!arguments.out.empty())
    print_note(
        fmt::format("Wrote {} predictions to {}", written["rows"].get<int64_t>(), arguments.out));
  for (const auto& [key, path] : {std::pair("embeddings", &arguments.embeddings),
                                  {"node_embeddings", &arguments.node_embeddings}}) {
    if (path->empty()) continue;
    write_embeddings(query, *path, path == &arguments.node_embeddings);
    written[key] = *path;
  }
  if (arguments.json && !as_json) print_json(written);
}

}  // namespace flashgat::cli
