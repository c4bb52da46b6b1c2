#include <fmt/format.h>

#include <numeric>

#include "core/text.h"
#include "data.h"
#include "data/distinct.h"
#include "io/csv.h"
#include "io/file.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

// From the user's ids, which are numbers unless the data set has its own.
std::vector<NodeId> find_nodes(const Dataset& dataset, const std::vector<std::string>& ids) {
  std::vector<NodeId> nodes;
  const std::vector<std::string>& known = dataset.node_ids;
  for (const std::string& id : ids) {
    if (known.empty()) {
      const std::optional<NodeId> number = parse_number<NodeId>(id);
      require<UsageError>(number >= 0, "--node must be a whole number from 0, got {}", excerpt(id));
      nodes.push_back(*number);
      continue;
    }
    const auto found = std::ranges::lower_bound(known, id, comes_before);
    require(found != known.end() && *found == id, "no node has the id {}", excerpt(id));
    nodes.push_back(static_cast<NodeId>(found - known.begin()));
  }
  return nodes;
}

class Predictions {
 public:
  Predictions(const Model& model, const Dataset& dataset, const Arguments& arguments)
      : spec_(model.spec()), ids_(dataset.node_ids), nodes_(find_nodes(dataset, arguments.nodes)) {
    const Predictor predictor(model, dataset, arguments.device);
    logits_ = nodes_.empty() ? predictor.logits() : predictor.logits(nodes_);
    chances_ = probabilities(spec_.task, logits_);
    if (nodes_.empty()) {
      nodes_.resize(logits_.rows());
      std::iota(nodes_.begin(), nodes_.end(), 0);
    }
  }

  int64_t size() const { return logits_.rows(); }

  /// Calls emit(line) for the header and each node.
  template <class Emit>
  void write_csv(const Emit& emit) const {
    const bool numbers = spec_.task == Task::regression;
    const bool more_columns = !numbers || logits_.cols() > 1;
    std::string line = "id,prediction";
    for (const std::string& name : spec_.class_names) {
      if (more_columns) line += "," + csv_cell(numbers ? "predicted_" + name : "p_" + name);
    }
    emit(line);
    for (int64_t row = 0; row < size(); ++row) {
      stop_if_interrupted();
      line = fmt::format("{},{}",
                         ids_.empty() ? std::to_string(nodes_[row]) : csv_cell(ids_[nodes_[row]]),
                         csv_cell(names(row)));
      if (more_columns) line += fmt::format(",{:.6g}", fmt::join(of(chances_, row), ","));
      emit(line);
    }
  }

  Json json() const {
    Json rows = Json::array();
    for (int64_t row = 0; row < size(); ++row) {
      Json& one = rows.emplace_back(
          Json{{"id", ids_.empty() ? Json(nodes_[row]) : Json(ids_[nodes_[row]])}});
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

  const ModelSpec& spec_;
  const std::vector<std::string>& ids_;
  std::vector<NodeId> nodes_;
  Matrix<float> logits_;
  Matrix<float> chances_;
};

}  // namespace

void predict(const Arguments& arguments) {
  check_output(arguments);
  const Model model = Model::load(arguments.model);
  const Encoding& encoding = model.spec().encoding;
  Data data(arguments, &model);
  const EncodedTables& encoded =
      data.for_model(encoding.label_input ? TargetUse::if_present : TargetUse::ignored);
  const Predictions predictions(model, encoded.dataset, arguments);
  print_note(describe(encoded, encoding.directed));
  if (arguments.out.empty()) {
    return arguments.json ? print_json(predictions.json()) : predictions.write_csv(print_result);
  }
  AtomicFile file(arguments.out);
  predictions.write_csv([&](const std::string& line) { file.write(line + '\n'); });
  file.commit();
  print_note(fmt::format("Wrote {} predictions to {}", predictions.size(), arguments.out));
  if (arguments.json) print_json({{"out", arguments.out}, {"rows", predictions.size()}});
}

}  // namespace flashgat::cli
