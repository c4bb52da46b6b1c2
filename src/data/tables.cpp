// From linked tables to a data set, either fitting a schema or following one.
#include <fmt/format.h>

#include "core/csr.h"
#include "core/text.h"
#include "data/json_forms.h"
#include "data/key_columns.h"
#include "data/node_columns.h"
#include "data/scaling.h"
#include "data/table_split.h"
#include "data/table_summary.h"
#include "data/target_encoding.h"

namespace flashgat {
namespace {

Matrix<float> dense(const Csr<float>& sparse) {
  Matrix<float> all(sparse.rows(), sparse.cols);
  for_each_entry(sparse,
                 [&](int64_t row, int64_t column, float value) { all(row, column) = value; });
  return all;
}

class Encoder {
 public:
  explicit Encoder(const Tables::Linked& tables)
      : in_(tables),
        options_(tables.options),
        reader_(options_),
        nodes_(all_rows(std::ssize(tables.ids))) {
    data_ = {.name = "tables",
             .graph = in_.graph,
             .graph_of_node = in_.graph_of_node,
             .node_ids = in_.ids,
             .level = in_.level,
             .graph_ids = in_.graph_ids,
             .side_of_node = in_.side_of_node};
    if (in_.level != Level::link) data_.labels = std::vector<int32_t>(data_.example_count(), -1);
  }

  EncodedTables fit(uint64_t seed, Fold fold) && {
    schema_.settings = lasting_settings(in_.settings);
    if (in_.level != Level::node) schema_.settings["task"] = name_of(in_.level);
    schema_.ends = in_.ends;
    splitter_.choose(seed, fold);
    if (in_.level != Level::link) fit_labels();
    if (in_.level == Level::link || !schema_.target.columns.empty()) splitter_.split(data_);
    find_fitting_rows();
    encoded_ = fit_node_columns(in_, data_, fitting_nodes_, schema_, report_);
    if (in_.features) schema_.matrix = fit_matrix(*in_.features, in_.feature_names, fitting_nodes_);
    fit_edge_columns();
    return finish();
  }

  EncodedTables apply(TargetUse use) && {
    require(!in_.schema.empty(),
            "the model was not trained on tables, so it cannot read any; give it a data set of the "
            "kind it was trained on");
    schema_ = Schema::parse(in_.schema);
    if (use == TargetUse::split_if_present)
      use = has_target() ? TargetUse::required : TargetUse::ignored;
    if (in_.level != Level::link) apply_labels(use);
    if (use == TargetUse::required) {
      const auto stored = schema_.settings.find("split");
      const bool other =
          options_.split != "none" && in_.settings.contains("split") &&
          (stored == schema_.settings.end() || stored->second != in_.settings.at("split"));
      if (other || options_.split_seed.value_or(schema_.split.seed) != schema_.split.seed)
        report_.warnings.emplace_back(
            "the model's own split is used, since another would score it on its training examples");
      splitter_.split(data_);
    }

    encoded_ = encode_node_columns(in_, schema_, report_);
    require(in_.features || schema_.matrix.width == 0,
            "the model was trained with a file of features; give one with --features");
    return finish();
  }

 private:
  bool has_target() const {
    return std::ranges::all_of(schema_.target.columns,
                               [&](const std::string& name) { return in_.examples().find(name); });
  }

  void apply_labels(TargetUse use) {
    const TargetEncoding& target = schema_.target;
    const Table& table = in_.examples();
    if (target.task != Task::classes)
      data_.labels = Matrix<float>(data_.example_count(), std::ssize(target.classes), NAN);
    if (use == TargetUse::required || (use == TargetUse::if_present && has_target())) {
      data_.labels = encode_target(
          reader_, columns_named(table, target.columns, ", the model's target"), target);
    } else if (use == TargetUse::if_present) {
      report_.warnings.push_back(fmt::format(
          "the model reads known labels from the column {}, which is missing; without them "
          "its predictions are little better than guesses",
          listed(target.columns)));
    }
  }

  // No encoding is fitted to what is held out.
  void find_fitting_rows() {
    fitting_nodes_ = schema_.target.columns.empty() ? nodes_ : training_nodes(data_);
    fitting_edges_ = in_.level == Level::link ? data_.train : all_rows(in_.graph.edge_count());
    if (in_.level != Level::graph) return;
    std::vector<bool> fits(nodes_.size());
    for (const NodeId node : fitting_nodes_) fits[node] = true;
    std::erase_if(fitting_edges_, [&](int32_t edge) { return !fits[in_.graph.senders()[edge]]; });
  }

  void fit_labels() {
    const Table& table = in_.examples();
    std::vector<const Column*> columns = columns_named(table, options_.target, " (--target)");
    if (columns.empty()) columns = usual_targets();
    if (columns.empty()) return;
    // With a split that is given, not even the list of classes may depend on the test rows.
    const std::string& split = schema_.split.column;
    const std::vector<int32_t> rows =
        split.empty() ? all_rows(table.rows()) : read_splits(table.at(split))[0];
    schema_.target = fit_target(reader_, columns, options_.task, rows);
    data_.labels = encode_target(reader_, columns, schema_.target);
  }

  std::vector<const Column*> usual_targets() const {
    if (const Column* usual = in_.examples().find_usual(kTargetNames)) return {usual};
    std::vector<const Column*> others;  // a table of graphs may have nothing else
    for (const Column& column : in_.graphs.columns) {
      if (&column != split_column(in_)) others.push_back(&column);
    }
    return others.size() == 1 ? others : std::vector<const Column*>();
  }

  void fit_edge_columns() {
    for (const Column* column :
         columns_named(in_.edges, options_.edge_features, " (--edge-features)")) {
      FittedColumn fitted = fit_column(reader_, *column, fitting_edges_, true, /*unordered=*/true);
      if (fitted.left_out != nullptr) report_.left_out[fitted.left_out].push_back(column->name);
      if (fitted.left_out == nullptr) schema_.edge_features.push_back(std::move(fitted.encoding));
    }
    if (options_.edge_weight.empty()) return;
    const Column& column = in_.edges.at(options_.edge_weight, " (--edge-weight)");
    std::vector<double> sizes = reader_.values(column.select(fitting_edges_), Role::number);
    std::erase_if(sizes, [](double value) { return std::isnan(value); });
    for (double& size : sizes) size = std::abs(size);
    std::ranges::sort(sizes);
    const double typical = fit_scaling(sizes).mean;
    require(typical > 0, "{}: the edge weights in column {} are all empty or 0", in_.edges.name,
            excerpt(column.name));
    schema_.edge_weight.push_back({column.name, Role::number, {0, typical}});
  }

  void encode_edges() {
    const int64_t edges = in_.graph.edge_count();
    if (!schema_.edge_weight.empty()) {
      const std::vector<double> values =
          reader_.values(*needed_columns(in_.edges, schema_.edge_weight)[0], Role::number);
      std::ranges::transform(values, data_.edge_weights.resize(edges, 1).data, [&](double value) {
        return static_cast<float>(
            std::isnan(value) ? 1 : schema_.edge_weight[0].scaling.standardise(value));
      });
    }
    std::vector<EncodedColumn> encoded;
    for (const Column* column : needed_columns(in_.edges, schema_.edge_features)) {
      encoded.push_back(encode_column(reader_, *column, schema_.edge_features[encoded.size()]));
    }
    if (!encoded.empty()) data_.edge_features = dense(join_columns(edges, encoded));
  }

  EncodedTables finish() {
    const bool has_matrix = schema_.matrix.width > 0;
    data_.features =
        join_columns(std::ssize(nodes_), encoded_,
                     has_matrix ? encode_matrix(*in_.features, in_.feature_names, schema_.matrix)
                                : Csr<float>());
    if (is_bag_of_words(data_.features)) data_.name = "sparse tables";
    encode_edges();
    data_.class_names =
        in_.level == Level::link ? std::vector<std::string>{"link"} : schema_.target.classes;
    data_.regression = schema_.target.task == Task::regression;
    data_.schema = schema_.text();
    EncodedTables out = {std::move(data_), in_.summary};
    summarise(in_, schema_, report_, out);
    return out;
  }

  const Tables::Linked& in_;
  const TableOptions& options_;
  CellReader reader_;
  std::vector<NodeId> nodes_;
  std::vector<NodeId> fitting_nodes_;
  std::vector<int32_t> fitting_edges_;
  Schema schema_;
  Dataset data_;
  std::vector<EncodedColumn> encoded_;
  FitReport report_;
  TableSplitter splitter_ = {in_, schema_.split, report_.warnings};
};

}  // namespace

Tables::Tables(const TableFiles& files, const TableSettings& settings, const std::string& schema) {
  require<UsageError>(files.edges.empty() != files.bundle.empty(), "tables need a file of edges");
  const TableSettings all = Linked::settings_for(settings, schema);
  *this = Linked::link(read_tables(files, Linked::reading_options(all, schema)), all, schema);
}

Tables Tables::of(const Dataset& dataset, const TableSettings& settings,
                  const std::string& schema) {
  return Linked::link(tables_of(dataset), Linked::settings_for(settings, schema), schema);
}

EncodedTables Tables::fit(uint64_t seed, Fold fold) const {
  return Encoder(*linked_).fit(seed, fold);
}

EncodedTables Tables::apply(TargetUse target) const { return Encoder(*linked_).apply(target); }

}  // namespace flashgat
