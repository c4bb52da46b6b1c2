#include <fmt/format.h>

#include <numeric>

#include "data.h"
#include "io/csv.h"
#include "io/file.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

class Predictions {
 public:
  Predictions(const Model& model, const Dataset& dataset, const Arguments& arguments)
      : spec_(model.spec()), nodes_(arguments.nodes) {
    const Predictor predictor(model, dataset.graph, dataset.features, arguments.device);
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
    std::string line = "id,prediction";
    for (const std::string& name : spec_.class_names) line += "," + csv_cell("p_" + name);
    emit(line);
    for (int64_t row = 0; row < size(); ++row) {
      stop_if_interrupted();
      emit(fmt::format("{},{},{:.6g}", nodes_[row], csv_cell(names(row)),
                       fmt::join(of(chances_, row), ",")));
    }
  }

  Json json() const {
    Json rows = Json::array();
    for (int64_t row = 0; row < size(); ++row) {
      rows.push_back(
          {{"id", nodes_[row]}, {"prediction", names(row)}, {"probabilities", of(chances_, row)}});
    }
    return {{"class_names", spec_.class_names}, {"predictions", rows}};
  }

 private:
  static std::span<const float> of(const Matrix<float>& matrix, int64_t row) {
    return {matrix.row(row), static_cast<size_t>(matrix.cols())};
  }

  std::string names(int64_t row) const {
    std::vector<std::string_view> chosen;
    for (const int c : predicted_classes(spec_.task, of(logits_, row)))
      chosen.push_back(spec_.class_names[c]);
    return fmt::to_string(fmt::join(chosen, "|"));
  }

  const ModelSpec& spec_;
  std::vector<NodeId> nodes_;
  Matrix<float> logits_;
  Matrix<float> chances_;
};

}  // namespace

void predict(const Arguments& arguments) {
  check_output(arguments);
  const Model model = Model::load(arguments.model);
  const Dataset dataset = open_dataset(arguments);
  const Predictions predictions(model, dataset, arguments);
  print_note(describe(dataset));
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
