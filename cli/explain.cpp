#include "flashgat/explain.h"

#include <fmt/format.h>

#include <numeric>

#include "core/text.h"
#include "predictions.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

std::string name_in(Ids ids, int32_t number) {
  return ids.texts.empty() ? std::to_string(number) : printable(ids.texts[number]);
}

// For a graph, each undirected edge is listed once.
Explanation strongest(const Query& query, int32_t example) {
  constexpr size_t kUsualCount = 10;
  const size_t count = query.arguments.top > 0 ? query.arguments.top : kUsualCount;
  Explanation found = flashgat::explain(query.predictor, example);
  if (query.spec.level == Level::graph && !query.spec.encoding.directed)
    std::erase_if(found.edges, [](const Influence& edge) { return edge.sender > edge.receiver; });
  const auto untried = std::ranges::count(
      found.edges, false, [](const Influence& edge) { return edge.change.has_value(); });
  if (untried > 0)
    print_note(fmt::format("The {} edges with least rollout were not tried, since each takes long.",
                           untried));
  found.edges.resize(std::min(found.edges.size(), count));
  found.rollout.resize(std::min(found.rollout.size(), count));
  return found;
}

Json explanation_json(const Query& query, int32_t example, const Explanation& found) {
  const Ids nodes = {query.dataset.node_ids};
  Json json = {{"id", query.ids().json(example)}};
  if (query.spec.task == Task::regression) {
    json["prediction"] = found.value;
  } else if (query.spec.level != Level::link) {
    json.update(
        {{"prediction", query.spec.class_names[found.output]}, {"probability", found.value}});
  }
  json["edges"] = json["rollout"] = Json::array();
  for (const Influence& edge : found.edges) {
    json["edges"].push_back({{"source", nodes.json(edge.sender)},
                             {"target", nodes.json(edge.receiver)},
                             {"attention", edge.attention},
                             {"rollout", edge.rollout},
                             {"change", edge.change ? Json(*edge.change) : Json()}});
  }
  for (const Rollout& one : found.rollout)
    json["rollout"].push_back({{"id", nodes.json(one.node)}, {"share", one.share}});
  return json;
}

std::string verdict(const Query& query, int32_t example, const Explanation& found) {
  const std::string output = printable(query.spec.class_names[found.output]);
  if (query.spec.task == Task::regression) return fmt::format("{} is {:.6g}", output, found.value);
  const char* opening = query.spec.task == Task::classes ? ""
                        : found.value > 0.5              ? "its likeliest label is "
                                                         : "no label; the likeliest is ";
  if (query.spec.level != Level::link)
    return fmt::format("{}{}, with a probability of {:.4f}", opening, output, found.value);
  std::vector<std::string> names;
  for (const Link& link : query.predictor.top_links(3, {&example, 1}))
    names.push_back(name_in(query.ids(), link.neighbour));
  return fmt::format("its likeliest new neighbours are {}", fmt::join(names, ", "));
}

void print_explanation(const Query& query, int32_t example, const Explanation& found) {
  const bool of_graph = query.spec.level == Level::graph;
  const Ids nodes = {query.dataset.node_ids};
  print_result(fmt::format("{} {}: {}", of_graph ? "Graph" : "Node", name_in(query.ids(), example),
                           verdict(query, example, found)));
  print_result(found.edges.empty()
                   ? "  It attends to no other node."
                   : fmt::format("  {:>17}  {:>9}  {:>7}  {}", "change if removed", "attention",
                                 "rollout", of_graph ? "edge" : "neighbour"));
  for (const Influence& edge : found.edges) {
    const float mean = std::accumulate(edge.attention.begin(), edge.attention.end(), 0.0F) /
                       static_cast<float>(edge.attention.size());
    print_result(fmt::format("  {:>17}  {:>9.3f}  {:>7.3f}  {}{}",
                             edge.change ? fmt::format("{:+.3g}", *edge.change) : "not tried", mean,
                             edge.rollout, name_in(nodes, edge.sender),
                             of_graph ? " – " + name_in(nodes, edge.receiver) : ""));
  }
  std::vector<std::string> shares;
  for (const Rollout& one :
       std::span(found.rollout).first(std::min<size_t>(found.rollout.size(), 5)))
    shares.push_back(fmt::format("{} {:.3f}", name_in(nodes, one.node), one.share));
  print_result(fmt::format("  Most rollout, near or far: {}", fmt::join(shares, ", ")));
}

std::string entropy_table(const Entropies& layers, bool of_some = false) {
  std::string text =
      fmt::format("Entropy of each head's attention{}, where 1 is uniform and 0 is one edge alone:",
                  of_some ? " in the chosen nodes" : "");
  for (size_t layer = 0; layer < layers.size(); ++layer) {
    text += fmt::format("\n  Layer {}:", layer);
    for (const HeadEntropy& head : layers[layer])
      text += std::isnan(head.mean) ? " -" : fmt::format(" {:.3f}", head.mean);
  }
  return text;
}

Json entropy_json(const Entropies& layers) {
  Json json = Json::array();
  for (const std::vector<HeadEntropy>& heads : layers) {
    Json& means = json.emplace_back(Json::array());
    for (const HeadEntropy& head : heads) means.push_back(head.mean);
  }
  return json;
}

void export_attention(const Query& query) {
  const Arguments& arguments = query.arguments;
  const AttentionChoice choice = {query.chosen, arguments.top};
  Output csv(arguments.out == "-" ? "" : arguments.out);
  const Entropies entropy = write_attention(query.predictor, query.dataset.node_ids, choice,
                                            [&](std::string_view text) { csv.write(text); });
  csv.commit();
  print_note(entropy_table(entropy, !query.chosen.empty()));
  if (arguments.out != "-") print_note(fmt::format("Wrote the attention to {}", arguments.out));
  if (arguments.json) print_json({{"out", arguments.out}, {"entropy", entropy_json(entropy)}});
}

void print_explanations(const Query& query) {
  if (query.chosen.empty()) {
    const Entropies entropy = attention_entropy(query.predictor);
    if (query.arguments.json) return print_json({{"entropy", entropy_json(entropy)}});
    print_result(entropy_table(entropy));
    return print_note("For more, add --node ID, --out attention.csv or --out report.html.");
  }
  if (const int hops = query.spec.encoding.hops; hops > 1)
    print_note(
        fmt::format("Here an edge is any pair within {} hops, and only that pair is cut.", hops));
  Json all = Json::array();
  for (const int32_t example : query.chosen) {
    stop_if_interrupted();
    const Explanation found = strongest(query, example);
    all.push_back(explanation_json(query, example, found));
    if (!query.arguments.json) print_explanation(query, example, found);
  }
  if (query.arguments.json) print_json({{"explanations", all}});
}

}  // namespace

void write_page(const Arguments& arguments, const std::string& path, const Model& model,
                const EncodedTables& data, std::vector<Figure> figures, const std::string& note) {
  const std::filesystem::path source =
      std::filesystem::path(arguments.dataset.empty() ? arguments.files.edges
                                                      : std::filesystem::path(arguments.dataset)) /
      "";
  const std::string summary = describe(data, model.spec().encoding.directed);
  const std::vector<std::string_view> lines = split(summary, '\n');
  Output page(path);
  page.write(report_page(model, data.dataset,
                         {source.parent_path().filename(),
                          {lines.begin(), lines.end()},
                          std::move(figures),
                          find_chosen(arguments, model.spec().level, data.dataset),
                          arguments.device,
                          note}));
  page.commit();
  print_note(fmt::format("Wrote the report to {}", path));
}

void explain(const Arguments& arguments) {
  const std::string ending = lower_case(std::filesystem::path(arguments.out).extension().string());
  const bool as_page = ending == ".html" || ending == ".htm";
  require<UsageError>(arguments.out != "-" || !arguments.json,
                      "--out - and --json would both write to standard output");
  require<UsageError>(!as_page || arguments.top == 0, "--top is not for a page");
  if (arguments.out != "-") check_outputs(arguments, {arguments.out});
  const Model model = Model::load(arguments.model);
  const ModelSpec& spec = model.spec();
  Data data(arguments, &model);
  if (as_page) {
    write_page(arguments, arguments.out, model, data.for_model(TargetUse::split_if_present));
    if (arguments.json) print_json({{"out", arguments.out}});
    return;
  }
  const EncodedTables& encoded =
      data.for_model(spec.encoding.label_input ? TargetUse::if_present : TargetUse::ignored);
  const Dataset& dataset = encoded.dataset;
  const Predictor predictor(model, dataset, arguments.device);
  const Query query = {arguments, spec, dataset, predictor,
                       find_chosen(arguments, spec.level, dataset)};
  for (const std::string& line : encoded.summary) {
    if (line.starts_with("Warning")) print_note(line);
  }
  (arguments.out.empty() ? print_explanations : export_attention)(query);
}

}  // namespace flashgat::cli
