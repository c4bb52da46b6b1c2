// From linked tables to a data set, either fitting a schema or following one.
#include <fmt/format.h>

#include <numeric>

#include "core/csr.h"
#include "core/text.h"
#include "data/giveaway.h"
#include "data/linked_tables.h"
#include "data/scaling.h"
#include "data/split.h"
#include "data/table_summary.h"
#include "data/target_encoding.h"

namespace flashgat {
namespace {

std::vector<int32_t> all_rows(int64_t count) {
  std::vector<int32_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

std::vector<const Column*> columns_named(const Table& table, std::span<const std::string> names,
                                         std::string_view advice) {
  const Column* with_commas =
      names.size() > 1 ? table.find(fmt::to_string(fmt::join(names, ","))) : nullptr;
  if (with_commas != nullptr) return {with_commas};
  std::vector<const Column*> columns;
  for (const std::string& name : names) columns.push_back(&table.at(name, advice));
  return columns;
}

// Calls work(i) for each column, and throws the first column's error whatever the threads do.
template <class Work>
void for_each_column(size_t count, int64_t rows, const Work& work) {
  std::vector<std::exception_ptr> errors(count);
  const int tasks = task_count(100 * rows * static_cast<int64_t>(count));
  parallel_for(tasks, [&](int task) {
    for (size_t i = task; i < count; i += tasks) {
      try {
        work(i);
      } catch (const Error&) {
        errors[i] = std::current_exception();
      }
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

Matrix<float> dense(const Csr<float>& sparse) {
  Matrix<float> all(sparse.rows(), sparse.cols);
  for_each_entry(sparse,
                 [&](int64_t row, int64_t column, float value) { all(row, column) = value; });
  return all;
}

std::optional<std::array<double, 3>> parse_shares(std::string_view text) {
  const std::vector<std::string_view> pieces =
      split(text, text.find('/') != std::string_view::npos ? '/' : ',');
  if (pieces.size() != 3 || !parse_number<double>(pieces[0])) return {};
  std::array<double, 3> shares = {};
  std::ranges::transform(pieces, shares.begin(),
                         [](auto piece) { return parse_number<double>(piece).value_or(-1); });
  const double total = shares[0] + shares[1] + shares[2];
  require<UsageError>(shares[0] > 0 && std::ranges::min(shares) >= 0 && std::isfinite(total),
                      "a split's shares must be like 60/20/20, got {}", excerpt(text));
  for (double& share : shares) share /= total;
  return shares;
}

// Many rare features, several to a row, and no column of centred numbers among them.
bool is_bag_of_words(const Csr<float>& features) {
  constexpr int64_t kLeastWidth = 300;
  constexpr int64_t kLeastInARow = 8;
  constexpr int64_t kLeastZerosToAValue = 10;
  return features.cols >= kLeastWidth && features.entries() >= kLeastInARow * features.rows() &&
         kLeastZerosToAValue * features.entries() <= features.rows() * features.cols &&
         std::ranges::min(features.values) >= 0;
}

class Encoder {
 public:
  explicit Encoder(const Tables::Linked& tables)
      : in_(tables),
        options_(tables.options),
        reader_(options_),
        nodes_(all_rows(std::ssize(tables.ids))) {
    data_ = {.name = "tables", .graph = in_.graph, .node_ids = in_.ids};
    data_.labels = std::vector<int32_t>(nodes_.size(), -1);
  }

  EncodedTables fit(uint64_t seed) && {
    schema_.settings = lasting_settings(in_.settings);
    choose_split(seed);
    fit_labels();
    fit_node_columns();
    if (in_.features) schema_.matrix = fit_matrix(*in_.features, in_.feature_names, fitting_rows());
    fit_edge_columns();
    return finish();
  }

  EncodedTables apply(TargetUse use) && {
    require(!in_.schema.empty(),
            "the model was not trained on tables, so it cannot read any; give it a data set of the "
            "kind it was trained on");
    schema_ = Schema::parse(in_.schema);
    const TargetEncoding& target = schema_.target;
    if (target.task != Task::classes)
      data_.labels = Matrix<float>(std::ssize(nodes_), std::ssize(target.classes), NAN);
    const bool present = std::ranges::all_of(
        target.columns, [&](const std::string& name) { return in_.nodes.find(name); });
    if (use == TargetUse::required || (use == TargetUse::if_present && present)) {
      data_.labels = encode_target(
          reader_, columns_named(in_.nodes, target.columns, ", the model's target"), target);
    } else if (use == TargetUse::if_present) {
      report_.warnings.push_back(fmt::format(
          "the model reads known labels from the column {}, which is missing; without them "
          "its predictions are little better than guesses",
          listed(target.columns)));
    }
    if (use == TargetUse::required) split_nodes();

    const auto columns = needed_columns(in_.nodes, schema_.columns);
    encoded_.resize(columns.size());
    for_each_column(columns.size(), std::ssize(nodes_), [&](size_t i) {
      encoded_[i] = encode_column(reader_, *columns[i], schema_.columns[i]);
    });
    for (size_t i = 0; i < columns.size(); ++i) warn_if_unknown(schema_.columns[i], encoded_[i]);
    require(in_.features || schema_.matrix.width == 0,
            "the model was trained with a file of features; give one with --features");
    return finish();
  }

 private:
  std::span<const int32_t> fitting_rows() const {
    return schema_.target.columns.empty() ? nodes_ : data_.train;
  }

  static std::vector<const Column*> needed_columns(const Table& table,
                                                   std::span<const ColumnEncoding> encodings) {
    std::vector<const Column*> columns;
    for (const ColumnEncoding& encoding : encodings)
      columns.push_back(&table.at(encoding.name, ", which the model needs"));
    return columns;
  }

  void warn_if_unknown(const ColumnEncoding& encoding, const EncodedColumn& column) {
    constexpr int64_t kRowsOfAKnownValue = 30;
    const int64_t known = std::ranges::count(column.values, 1.0F);
    if (encoding.role != Role::category || kRowsOfAKnownValue * (known + 1) > std::ssize(nodes_))
      return;
    report_.warnings.push_back(
        fmt::format("the column {} has hardly any of the values that the model knows: {}",
                    excerpt(encoding.name), listed(encoding.categories)));
  }

  void choose_split(uint64_t seed) {
    SplitRule& rule = schema_.split;
    rule.seed = options_.split_seed.value_or(seed);
    if (const auto shares = parse_shares(options_.split)) {
      shares_ = *shares;
    } else if (!options_.split.empty()) {
      rule.column = in_.nodes.at(options_.split, " (--split)").name;
    } else if (const Column* usual = in_.nodes.find("split");
               usual != nullptr && holds_splits(*usual)) {
      rule.column = usual->name;
    }
  }

  Splits deal(std::span<const NodeId> nodes, const std::array<double, 3>& shares) {
    SplitRule& rule = schema_.split;
    const Lottery lottery = {data_.labels, in_.ids, rule.seed};
    if (rule.cuts.empty()) {
      rule.cuts = lottery.fit(nodes, shares);
      rule.fingerprint = lottery.fingerprint(nodes);
    } else if (rule.column.empty() && rule.fingerprint != lottery.fingerprint(nodes)) {
      report_.warnings.emplace_back(
          "other nodes have labels than in training; those that had keep their split, and new ones "
          "are "
          "dealt likewise; if all are new, score them all with --split none");
    }
    return lottery.deal(nodes, rule.cuts);
  }

  void split_nodes() {
    const SplitRule& rule = schema_.split;
    const Column* column = rule.column.empty() ? nullptr : in_.nodes.find(rule.column);
    Splits splits = {{{}, {}, labelled(data_.labels, nodes_)}};
    if (options_.split == "none" && !in_.schema.empty()) {
      schema_.split = {};
    } else if (rule.column.empty()) {
      splits = deal(splits[2], shares_);
    } else if (column != nullptr) {
      splits = read_splits(*column);
      for (std::vector<NodeId>& split : splits) split = labelled(data_.labels, split);
      if (splits[1].empty()) {  // early stopping needs some
        const Splits parts = deal(splits[0], {0.8, 0.2, 0});
        splits = {parts[0], parts[1], splits[2]};
      }
    } else {
      report_.warnings.push_back(fmt::format(
          "the split's column {} is missing, so every labelled node counts as a test node",
          excerpt(rule.column)));
    }
    std::tie(data_.train, data_.validation, data_.test) =
        std::tuple(splits[0], splits[1], splits[2]);
  }

  void fit_labels() {
    std::vector<const Column*> columns = columns_named(in_.nodes, options_.target, " (--target)");
    if (const Column* usual = in_.nodes.find_usual(kTargetNames);
        usual != nullptr && columns.empty())
      columns = {usual};
    if (columns.empty()) return;
    // With a split that is given, not even the list of classes may depend on the test rows.
    const std::string& split = schema_.split.column;
    const std::vector<NodeId> rows = split.empty() ? nodes_ : read_splits(in_.nodes.at(split))[0];
    schema_.target = fit_target(reader_, columns, options_.task, rows);
    data_.labels = encode_target(reader_, columns, schema_.target);
    split_nodes();
  }

  std::vector<const Column*> candidates() {
    const Table& nodes = in_.nodes;
    const bool none = options_.columns.size() == 1 && options_.columns[0] == "none" &&
                      nodes.find("none") == nullptr;
    const auto chosen =
        columns_named(nodes, std::span(options_.columns).subspan(none ? 1 : 0), " (--columns)");
    const auto excluded = columns_named(nodes, options_.exclude, " (--exclude)");
    for (const std::string& name : options_.categories) {
      if (in_.edges.find(name) == nullptr) nodes.at(name, " (--categories)");
    }
    std::vector<const Column*> columns;
    for (const Column& column : nodes.columns) {
      if (std::ranges::count(schema_.target.columns, column.name) > 0 ||
          column.name == schema_.split.column)
        continue;
      if (std::ranges::count(excluded, &column) > 0 ||
          (!options_.columns.empty() && std::ranges::count(chosen, &column) == 0)) {
        report_.left_out["not chosen"].push_back(column.name);
      } else {
        columns.push_back(&column);
      }
    }
    std::ranges::sort(columns, {}, [](const Column* column) {
      return std::pair(name_key(column->name), column->name);
    });
    return columns;
  }

  void fit_node_columns() {
    const std::vector<const Column*> columns = candidates();
    std::vector<FittedColumn> fitted(columns.size());
    std::vector<char> telling(columns.size());
    for_each_column(columns.size(), std::ssize(nodes_), [&](size_t i) {
      const FittedColumn& one = fitted[i] =
          fit_column(reader_, *columns[i], fitting_rows(), !options_.columns.empty());
      if (one.left_out == nullptr)
        telling[i] = static_cast<char>(
            gives_away(one.encoded, one.encoding.role, data_.labels, data_.train));
    });
    for (size_t i = 0; i < columns.size(); ++i) {
      if (fitted[i].left_out != nullptr) {
        report_.left_out[fitted[i].left_out].push_back(columns[i]->name);
        continue;
      }
      if (telling[i] != 0) {
        report_.warnings.push_back(
            fmt::format("the column {} alone determines the target; if it will not be known when "
                        "you predict, leave it out with --exclude",
                        excerpt(columns[i]->name)));
      }
      if (const auto order = fitted[i].encoding.role == Role::date
                                 ? CellReader::shown_order(*columns[i])
                                 : std::nullopt) {
        schema_.settings.try_emplace("date-order", order == DateOrder::dmy ? "dmy" : "mdy");
      }
      schema_.columns.push_back(std::move(fitted[i].encoding));
      encoded_.push_back(std::move(fitted[i].encoded));
    }
  }

  // Edges have no split, so these are fitted to all of them.
  void fit_edge_columns() {
    for (const Column* column :
         columns_named(in_.edges, options_.edge_features, " (--edge-features)")) {
      FittedColumn fitted =
          fit_column(reader_, *column, all_rows(column->size()), true, /*unordered=*/true);
      if (fitted.left_out != nullptr) report_.left_out[fitted.left_out].push_back(column->name);
      if (fitted.left_out == nullptr) schema_.edge_features.push_back(std::move(fitted.encoding));
    }
    if (options_.edge_weight.empty()) return;
    const Column& column = in_.edges.at(options_.edge_weight, " (--edge-weight)");
    std::vector<double> sizes = reader_.values(column, Role::number);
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
    if (is_bag_of_words(std::get<Csr<float>>(data_.features))) data_.name = "sparse tables";
    encode_edges();
    data_.class_names = schema_.target.classes;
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
  std::array<double, 3> shares_ = {0.6, 0.2, 0.2};
  Schema schema_;
  Dataset data_;
  std::vector<EncodedColumn> encoded_;
  FitReport report_;
};

}  // namespace

Tables::Tables(const TableFiles& files, const TableSettings& settings, const std::string& schema) {
  require<UsageError>(files.edges.empty() != files.bundle.empty(), "tables need a file of edges");
  const TableSettings all = Linked::settings_for(settings, schema);
  *this = Linked::link(read_tables(files, Linked::reading_options(all, schema)), all, schema);
}

EncodedTables Tables::fit(uint64_t seed) const { return Encoder(*linked_).fit(seed); }

EncodedTables Tables::apply(TargetUse target) const { return Encoder(*linked_).apply(target); }

}  // namespace flashgat
