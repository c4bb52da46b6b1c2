#include "data/table_summary.h"

#include <fmt/format.h>

#include "core/text.h"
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

void describe_labels(const Schema& schema, const Dataset& data, std::vector<std::string>& lines) {
  lines.push_back(
      fmt::format("Target: {}, {}", listed(schema.target.columns), describe_task(schema.target)));
  const int64_t split =
      std::ssize(data.train) + std::ssize(data.validation) + std::ssize(data.test);
  if (split == 0) return;
  const SplitRule& rule = schema.split;
  lines.push_back(fmt::format("Split: {} train, {} validation, {} test, {}; {} other nodes",
                              data.train.size(), data.validation.size(), data.test.size(),
                              !rule.column.empty() ? "by column " + excerpt(rule.column)
                              : rule.cuts.empty()  ? "as asked"
                                                   : fmt::format("dealt with seed {}", rule.seed),
                              data.graph.node_count() - split));
  if (!data.train.empty()) lines.push_back(describe_balance(data));
  if (const auto* classes = std::get_if<std::vector<int32_t>>(&data.labels)) {
    const auto unseen = std::ranges::count(*classes, kUnseenClass);
    if (unseen > 0)
      lines.push_back(fmt::format(
          "Note: {} nodes have a class that no training node has, and count as errors", unseen));
  }
}

}  // namespace

void summarise(const Tables::Linked& tables, const Schema& schema, const FitReport& report,
               EncodedTables& out) {
  std::vector<std::string>& lines = out.summary;
  if (schema.target.columns.empty()) {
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
  if (out.dataset.name != "tables")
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
    if (!uses(schema.edge_weight) && !uses(schema.edge_features)) unused.push_back(column.name);
  }
  if (tables.schema.empty())
    group("Edge columns not used (see --edge-weight, --edge-features, --edge-filter)", "", unused);
  for (const std::string& warning : report.warnings) lines.push_back("Warning: " + warning);
}

}  // namespace flashgat
