#include "data/node_columns.h"

#include <unordered_map>

#include "core/csr.h"
#include "core/text.h"
#include "data/giveaway.h"
#include "data/key_columns.h"
#include "data/table_split.h"

namespace flashgat {
namespace {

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

bool is_constant_within_graphs(const Column& column, std::span<const int32_t> graph_of_node) {
  std::unordered_map<int32_t, std::string_view> first;
  for (int64_t node = 0; node < column.size(); ++node) {
    if (first.try_emplace(graph_of_node[node], column[node]).first->second != column[node])
      return false;
  }
  return true;
}

class ColumnChooser {
 public:
  ColumnChooser(const Tables::Linked& tables, const Dataset& data, Schema& schema,
                FitReport& report)
      : in_(tables), options_(tables.options), data_(data), schema_(schema), report_(report) {}

  std::vector<EncodedColumn> fit(std::span<const NodeId> rows) {
    const std::vector<const Column*> columns = candidates();
    const std::vector<NodeId> unlabelled = nodes_in_no_split();
    std::vector<FittedColumn> fitted(columns.size());
    std::vector<char> telling(columns.size());
    for_each_column(columns.size(), std::ssize(in_.ids), [&](size_t i) {
      fitted[i] = fit_one(*columns[i], rows, unlabelled);
      if (fitted[i].left_out == nullptr)
        telling[i] = static_cast<char>(determines_target(*columns[i], fitted[i]));
    });
    std::vector<EncodedColumn> encoded;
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
      encoded.push_back(std::move(fitted[i].encoded));
    }
    return encoded;
  }

 private:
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
    const Column* split = split_column(in_);
    std::vector<const Column*> columns;
    for (const Column& column : nodes.columns) {
      if (in_.level == Level::node &&
          (std::ranges::count(schema_.target.columns, column.name) > 0 || &column == split))
        continue;
      const bool named = std::ranges::count(chosen, &column) > 0;
      if (std::ranges::count(excluded, &column) > 0 || (!options_.columns.empty() && !named)) {
        report_.left_out["not chosen"].push_back(column.name);
      } else if (!named && in_.graphs.find(column.name) != nullptr &&
                 is_constant_within_graphs(column, in_.graph_of_node)) {
        report_.left_out["a copy of the graphs' column"].push_back(column.name);
      } else {
        columns.push_back(&column);
      }
    }
    std::ranges::sort(columns, {}, [](const Column* column) {
      return std::pair(name_key(column->name), column->name);
    });
    return columns;
  }

  bool determines_target(const Column& column, const FittedColumn& fitted) const {
    if (in_.level == Level::node)
      return gives_away(fitted.encoded, fitted.encoding.role, data_.labels, data_.train);
    if (in_.level == Level::link || !is_constant_within_graphs(column, in_.graph_of_node))
      return false;
    const size_t graphs = in_.graph_ids.size();
    EncodedColumn of_graphs = {fitted.encoded.width, Buffer<int32_t>(graphs),
                               Buffer<float>(graphs)};
    for (size_t node = 0; node < in_.ids.size(); ++node) {
      of_graphs.places[in_.graph_of_node[node]] = fitted.encoded.places[node];
      of_graphs.values[in_.graph_of_node[node]] = fitted.encoded.values[node];
    }
    return gives_away(of_graphs, fitted.encoding.role, data_.labels, data_.train);
  }

  // By the column of splits if there is one, so that no test label has a say.
  std::vector<NodeId> nodes_in_no_split() const {
    if (in_.level != Level::node || data_.train.empty()) return {};
    const std::string& column = schema_.split.column;
    std::vector<NodeId> nodes = all_rows(std::ssize(in_.ids));
    for (const std::vector<NodeId>& split : column.empty()
                                                ? Splits{data_.train, data_.validation, data_.test}
                                                : read_splits(in_.nodes.at(column))) {
      for (const NodeId node : split) nodes[node] = -1;
    }
    std::erase(nodes, -1);
    return nodes;
  }

  // A column may say nothing of the labelled nodes, and much of their unlabelled neighbours. One
  // that only tells the two apart would be noise in just the nodes that are to be predicted.
  FittedColumn fit_one(const Column& column, std::span<const NodeId> rows,
                       std::span<const NodeId> unlabelled) const {
    const auto fit_to = [&](std::span<const NodeId> some) {
      return fit_column(CellReader(options_), column, some, !options_.columns.empty());
    };
    FittedColumn fitted = fit_to(rows);
    if (fitted.left_out == nullptr || unlabelled.empty() || fit_to(unlabelled).left_out != nullptr)
      return fitted;
    std::vector<NodeId> both(unlabelled.begin(), unlabelled.end());
    both.insert(both.end(), rows.begin(), rows.end());
    return fit_to(both);
  }

  const Tables::Linked& in_;
  const TableOptions& options_;
  const Dataset& data_;
  Schema& schema_;
  FitReport& report_;
};

}  // namespace

std::vector<EncodedColumn> fit_node_columns(const Tables::Linked& tables, const Dataset& data,
                                            std::span<const NodeId> rows, Schema& schema,
                                            FitReport& report) {
  return ColumnChooser(tables, data, schema, report).fit(rows);
}

std::vector<EncodedColumn> encode_node_columns(const Tables::Linked& tables, const Schema& schema,
                                               FitReport& report) {
  constexpr int64_t kRowsOfAKnownValue = 30;
  const int64_t rows = std::ssize(tables.ids);
  const auto columns =
      needed_columns(tables.nodes, schema.columns,
                     tables.side_of_node.empty() ? "" : " from --nodes or --to-nodes");
  std::vector<EncodedColumn> encoded(columns.size());
  for_each_column(columns.size(), rows, [&](size_t i) {
    encoded[i] = encode_column(CellReader(tables.options), *columns[i], schema.columns[i]);
  });
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnEncoding& encoding = schema.columns[i];
    if (encoding.role != Role::category ||
        kRowsOfAKnownValue * (std::ranges::count(encoded[i].values, 1.0F) + 1) > rows)
      continue;
    report.warnings.push_back(
        fmt::format("the column {} has hardly any of the values that the model knows: {}",
                    excerpt(encoding.name), listed(encoding.categories)));
  }
  return encoded;
}

}  // namespace flashgat
