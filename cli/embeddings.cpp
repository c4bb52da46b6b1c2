#include <fmt/format.h>

#include "core/text.h"
#include "io/csv.h"
#include "io/ndarray.h"
#include "predictions.h"
#include "terminal.h"

namespace flashgat::cli {

std::string id_file_of(const std::string& path) {
  return lower_case(path).ends_with(".npy") ? path.substr(0, path.size() - 3) + "ids.csv" : "";
}

void write_embeddings(const Query& query, const std::string& path, bool of_nodes) {
  const Predictor& predictor = query.predictor;
  const Matrix<float> rows = of_nodes               ? predictor.node_embeddings()
                             : query.chosen.empty() ? predictor.embeddings()
                                                    : predictor.embeddings(query.chosen);
  const Ids ids = of_nodes ? Ids{query.dataset.node_ids} : query.ids();
  const std::vector<uint8_t>& sides = query.dataset.side_of_node;
  const std::string id_file = id_file_of(path);
  const int64_t columns = id_file.empty() ? rows.cols() : 0;

  Output csv(id_file.empty() ? path : id_file);
  std::string header = sides.empty() ? "id" : "id,side";
  for (int64_t c = 0; c < columns; ++c) header += fmt::format(",e{}", c);
  csv.line(header);
  csv.lines(rows.rows(), [&](int64_t row, std::string& text) {
    const int32_t number = of_nodes ? static_cast<int32_t>(row) : query.at(row);
    text += ids.cell(number);
    if (!sides.empty()) text += sides[number] == 0 ? ",from" : ",to";
    for (const float value : std::span(rows.row(row), columns)) append_cell(text, value);
  });
  if (!id_file.empty()) write_npy(path, rows);
  csv.commit();
  print_note(fmt::format("Wrote {} embeddings of width {} to {}{}", rows.rows(), rows.cols(), path,
                         id_file.empty() ? "" : ", and their ids to " + id_file));
}

}  // namespace flashgat::cli
