#include "data/table_summary.h"

#include <fmt/format.h>

#include "core/text.h"
#include "data/link_pairs.h"
#include "data/scaling.h"
#include "data/split.h"

namespace flashgat {
namespace {

std::string describe_task(const TargetEncoding& target) {
  const size_t count = target.classes.size();
  if (target.task == Task::regression) return "regression";
  if (target.task == Task::multi_label)
    return fmt::format("multi-label classification with {} labels", count);
  const char* hint = target.role == Role::number ? " (for a quantity, use --task regression)" : "";
  return count == 2 ? "binary classification"
                    : fmt::format("classification into {} classes{}", count, hint);
}

std::string describe_balance(const Dataset& data) {
  const auto* classes = std::get_if<std::vector<int32_t>>(&data.labels);
  std::vector<std::pair<double, std::string>> parts;
  std::vector<double> counts(data.class_names.size());
  for (size_t i = 0; classes != nullptr && i < data.train.size(); ++i) {
    if ((*classes)[data.train[i]] >= 0) ++counts[(*classes)[data.train[i]]];
  }
  for (int64_t c = 0; c < std::ssize(counts); ++c) {
    std::vector<double> values;
    for (size_t i = 0; classes == nullptr && i < data.train.size(); ++i)
      values.push_back(std::get<Matrix<float>>(data.labels)(data.train[i], c));
    const Scaling spread = fit_scaling(values);
    const double share =
        classes != nullptr ? counts[c] / static_cast<double>(data.train.size()) : spread.mean;
    const std::string name = excerpt(data.class_names[c]);
    if (data.regression) {
      parts.emplace_back(0, fmt::format("{} {:.4g} ± {:.4g}", name, spread.mean, spread.deviation));
    } else {
      parts.emplace_back(-share, fmt::format("{} {:.3g}%", name, 100 * share));
    }
  }
  constexpr size_t kShown = 8;
  std::ranges::stable_sort(parts, {}, [](const auto& part) { return part.first; });
  std::string text = "In training:";
  for (size_t i = 0; i < std::min(parts.size(), kShown); ++i)
    text += (i == 0 ? " " : ", ") + parts[i].second;
  return parts.size() > kShown ? fmt::format("{} and {} more", text, parts.size() - kShown) : text;
}

std::string describe_rule(const SplitRule& rule) {
  if (!rule.column.empty()) return "by column " + excerpt(rule.column);
  if (rule.cuts.empty()) return "as asked";
  return fmt::format("{} with seed {}", rule.turns.empty() ? "dealt" : "one fold of those dealt",
                     rule.seed);
}

void describe_links(const SplitRule& rule, const Dataset& data, std::vector<std::string>& lines) {
  lines.emplace_back(
      data.side_of_node.empty()
          ? "Target: links between any two nodes (for two kinds of node, use --bipartite)"
          : "Target: links between the two sides of a bipartite graph");
  if (data.train.empty() && data.test.empty()) return;
  const auto pairs = [&](const std::vector<int32_t>& edges) {
    return pairs_of(data, edges).edge_count();
  };
  lines.push_back(fmt::format("Split: {} train, {} validation, {} test pairs, {}",
                              pairs(data.train), pairs(data.validation), pairs(data.test),
                              describe_rule(rule)));
}

void describe_labels(const Schema& schema, const Dataset& data, std::vector<std::string>& lines) {
  const char* examples = examples_name(data.level);
  lines.push_back(fmt::format("Target: {}{}, {}", listed(schema.target.columns),
                              data.level == Level::graph ? " of each graph" : "",
                              describe_task(schema.target)));
  const int64_t split =
      std::ssize(data.train) + std::ssize(data.validation) + std::ssize(data.test);
  if (split == 0) return;
  lines.push_back(fmt::format("Split: {} train, {} validation, {} test, {}; {} other {}",
                              data.train.size(), data.validation.size(), data.test.size(),
                              describe_rule(schema.split), data.example_count() - split, examples));
  if (!data.train.empty()) lines.push_back(describe_balance(data));
  if (const auto* classes = std::get_if<std::vector<int32_t>>(&data.labels)) {
    const auto unseen = std::ranges::count(*classes, kUnseenClass);
    if (unseen > 0)
      lines.push_back(fmt::format(
          "Note: {} {} have a class that training lacks, and count as errors", unseen, examples));
  }
}

}  // namespace

void summarise(const Tables::Linked& tables, const Schema& schema, const FitReport& report,
               EncodedTables& out) {
  std::vector<std::string>& lines = out.summary;
  if (tables.level == Level::link) {
    describe_links(schema.split, out.dataset, lines);
  } else if (schema.target.columns.empty()) {
    lines.emplace_back("Target: none; name the column to predict with --target");
  } else {
    describe_labels(schema, out.dataset, lines);
  }
  const auto group = [&](const std::string& title, const std::string& role,
                         std::span<const std::string> names) {
    if (!names.empty() && !title.empty())
      lines.push_back(fmt::format("{}: {}", title, listed(names)));
    for (const std::string& name : names) {
      if (!role.empty()) out.columns[name] = role;
    }
  };
  const auto names_of = [](std::span<const ColumnEncoding> columns, std::optional<Role> role = {}) {
    std::vector<std::string> names;
    for (const ColumnEncoding& column : columns) {
      if (!role || column.role == role) names.push_back(column.name);
    }
    return names;
  };
  group("", "target", schema.target.columns);
  group("", "split", {&schema.split.column, schema.split.column.empty() ? 0U : 1U});
  group("Numbers", "number", names_of(schema.columns, Role::number));
  group("Booleans", "boolean", names_of(schema.columns, Role::boolean));
  group("Dates", "date", names_of(schema.columns, Role::date));
  group("Categories", "category", names_of(schema.columns, Role::category));
  if (schema.matrix.width > 0)
    lines.push_back(
        fmt::format("Features: {} from {}", schema.matrix.width, tables.features->name));
  if (out.dataset.feature_count() == 0) lines.emplace_back("Features: none");
  if (out.dataset.name != "tables" && tables.level == Level::node)
    lines.emplace_back(
        "Note: the features are a bag of words, so the general recipe drops more of them");
  group("Edge weights", "", names_of(schema.edge_weight));
  group("Edge features", "", names_of(schema.edge_features));
  for (const auto& [reason, names] : report.left_out)
    group("Left out as " + reason, "left out: " + reason, names);

  std::vector<std::string> unused;
  for (const Column& column : tables.edges.columns) {
    const auto uses = [&](const auto& list) {
      return std::ranges::count(list, name_key(column.name),
                                [](const ColumnEncoding& c) { return name_key(c.name); }) > 0;
    };
    if (!uses(schema.edge_weight) && !uses(schema.edge_features) &&
        column.name != schema.split.column)
      unused.push_back(column.name);
  }
  if (tables.schema.empty())
    group("Edge columns not used (see --edge-weight, --edge-features, --edge-filter)", "", unused);
  unused.clear();
  for (const Column& column : tables.graphs.columns) {
    if (!out.columns.contains(column.name)) unused.push_back(column.name);
  }
  if (tables.schema.empty()) group("Graph columns not used (see --target)", "", unused);
  for (const std::string& warning : report.warnings) lines.push_back("Warning: " + warning);
}

}  // namespace flashgat
