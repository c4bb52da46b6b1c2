#include "predictions.h"

#include <fmt/format.h>

#include "data/id_finder.h"
#include "io/csv.h"

namespace flashgat::cli {
namespace {

class Predictions {
 public:
  explicit Predictions(const Query& query)
      : query_(query),
        spec_(query.spec),
        logits_(query.chosen.empty() ? query.predictor.logits()
                                     : query.predictor.logits(query.chosen)),
        chances_(probabilities(spec_.task, logits_)) {}

  int64_t size() const { return logits_.rows(); }

  void write(Output& csv) const {
    const bool numbers = spec_.task == Task::regression;
    const bool more_columns = !numbers || logits_.cols() > 1;
    std::string header = "id,prediction";
    for (const std::string& name : spec_.class_names) {
      if (more_columns) header += "," + csv_cell(numbers ? "predicted_" + name : "p_" + name);
    }
    csv.line(header);
    csv.lines(size(), [&](int64_t row, std::string& text) {
      text += query_.ids().cell(query_.at(row)) + "," + csv_cell(names(row));
      if (more_columns) text += fmt::format(",{:.6g}", fmt::join(of(chances_, row), ","));
    });
  }

  Json json() const {
    Json rows = Json::array();
    for (int64_t row = 0; row < size(); ++row) {
      Json& one = rows.emplace_back(Json{{"id", query_.ids().json(query_.at(row))}});
      if (spec_.task == Task::regression) {
        one["prediction"] = logits_.cols() == 1 ? Json(logits_(row, 0)) : Json(of(logits_, row));
      } else {
        one.update({{"prediction", names(row)}, {"probabilities", of(chances_, row)}});
      }
    }
    return {{"class_names", spec_.class_names}, {"predictions", rows}};
  }

 private:
  static std::span<const float> of(const Matrix<float>& matrix, int64_t row) {
    return {matrix.row(row), static_cast<size_t>(matrix.cols())};
  }

  std::string names(int64_t row) const {
    if (spec_.task == Task::regression) return fmt::to_string(fmt::join(of(logits_, row), "|"));
    std::vector<std::string_view> chosen;
    for (const int c : predicted_classes(spec_.task, of(logits_, row)))
      chosen.push_back(spec_.class_names[c]);
    return fmt::to_string(fmt::join(chosen, "|"));
  }

  const Query& query_;
  const ModelSpec& spec_;
  Matrix<float> logits_;
  Matrix<float> chances_;
};

}  // namespace

std::vector<int32_t> find_chosen(const Arguments& arguments, Level level, const Dataset& dataset) {
  if (arguments.nodes.empty()) return {};
  const IdFinder finder = level == Level::graph
                              ? IdFinder(dataset.graph_ids, {}, "graph")
                              : IdFinder(dataset.node_ids, dataset.side_of_node, "node");
  std::vector<int32_t> chosen;
  chosen.reserve(arguments.nodes.size());
  for (const std::string& id : arguments.nodes) chosen.push_back(finder.at(id));
  return chosen;
}

std::string Ids::cell(int32_t number) const {
  return texts.empty() ? std::to_string(number) : csv_cell(texts[number]);
}

int64_t write_predictions(const Query& query, Output* csv) {
  const Predictions predictions(query);
  if (csv != nullptr) predictions.write(*csv);
  if (csv == nullptr) print_json(predictions.json());
  return predictions.size();
}

}  // namespace flashgat::cli
