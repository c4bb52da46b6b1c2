// What `predict` and `explain` write.
#pragma once

#include "data.h"
#include "output.h"

namespace flashgat::cli {

/// The ids of a data set's nodes, or of its graphs.
struct Ids {
  std::span<const std::string> texts;  ///< If empty, the numbers serve.

  std::string cell(int32_t number) const;
  Json json(int32_t number) const { return texts.empty() ? Json(number) : Json(texts[number]); }
};

/// The nodes or graphs of --node.
std::vector<int32_t> find_chosen(const Arguments& arguments, Level level, const Dataset& dataset);

struct Query {
  const Arguments& arguments;
  const ModelSpec& spec;
  const Dataset& dataset;
  const Predictor& predictor;
  std::vector<int32_t> chosen;  ///< The nodes or graphs that were named, if any were.

  Ids ids() const { return {spec.level == Level::graph ? dataset.graph_ids : dataset.node_ids}; }
  int32_t at(int64_t row) const { return chosen.empty() ? static_cast<int32_t>(row) : chosen[row]; }
};

// Each writes CSV, or else JSON if it is given no output, and returns the number of rows.
int64_t write_predictions(const Query& query, Output* csv);
int64_t write_links(const Query& query, Output* csv);

/// A page on a model. `figures` may be empty.
void write_page(const Arguments& arguments, const std::string& path, const Model& model,
                const EncodedTables& data, std::vector<Figure> figures = {},
                const std::string& note = "");

/// For a path that ends in .npy, the file that gets the rows' ids. Otherwise it is empty.
std::string id_file_of(const std::string& path);
/// Of the chosen nodes or graphs, or with `of_nodes` those of all nodes.
void write_embeddings(const Query& query, const std::string& path, bool of_nodes);

}  // namespace flashgat::cli
