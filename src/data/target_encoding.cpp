#include "data/target_encoding.h"

#include <fmt/format.h>

#include <cmath>

#include "core/check.h"
#include "core/text.h"
#include "data/distinct.h"
#include "io/cells.h"

namespace flashgat {
namespace {

constexpr size_t kMostClasses = 10'000;

// The labels in a cell such as "a|b".
std::vector<std::string_view> labels_in(std::string_view cell) {
  const size_t at =
      cell.find('|') != std::string_view::npos ? cell.find('|') : cell.find_first_of(";,");
  std::vector<std::string_view> labels = split(cell, at == std::string_view::npos ? '|' : cell[at]);
  std::erase(labels, "");
  return labels;
}

// Whole numbers are classes if they are few, or if they count up from 0 or 1 with many rows to
// each.
bool look_like_classes(const std::map<double, int64_t>& counts, int64_t rows) {
  constexpr int64_t kFew = 20;
  constexpr int64_t kRowsOfAClass = 10;
  const int64_t count = std::ssize(counts);
  if (count <= 2) return true;
  if (std::ranges::any_of(counts,
                          [](const auto& one) { return one.first != std::floor(one.first); }))
    return false;
  const double least = counts.begin()->first;
  const bool counting = (least == 0 || least == 1) &&
                        counts.rbegin()->first - least + 1 == static_cast<double>(count);
  return (count <= kFew && rows >= 3 * count) || (counting && rows >= kRowsOfAClass * count);
}

void fit_numbers(const CellReader& reader, const Column& column, std::optional<Task> task,
                 std::span<const int32_t> rows, TargetEncoding& encoding) {
  const std::vector<double> values = reader.values(column, encoding.role);
  std::map<double, int64_t> counts;
  std::array<std::string, 2> words;
  int64_t present = 0;
  for (const int32_t row : rows) {
    if (std::isnan(values[row]) || counts.size() > kMostClasses) continue;
    ++counts[values[row] + 0.0];
    ++present;
    if (const std::optional<bool> truth = parse_boolean(trim(column[row]));
        truth && words[*truth].empty()) {
      words[*truth] = lower_case(trim(column[row]));
    }
  }
  encoding.task =
      task.value_or(look_like_classes(counts, present) ? Task::classes : Task::regression);
  if (encoding.task != Task::classes && counts.size() > 1) {
    encoding.classes = encoding.columns;
    return;
  }
  for (const auto& [value, count] : counts) {
    const bool has_word = (value == 0 || value == 1) && !words[value == 1].empty();
    encoding.classes.push_back(has_word ? words[value == 1] : fmt::to_string(value));
  }
  encoding.task = Task::classes;
}

void fit_texts(const CellReader& reader, const Column& column, std::optional<Task> task,
               std::span<const int32_t> rows, TargetEncoding& encoding) {
  const auto lists = [&](int32_t row) { return column[row].find('|') != std::string_view::npos; };
  encoding.task =
      task.value_or(std::ranges::any_of(rows, lists) ? Task::multi_label : Task::classes);
  std::map<std::string, std::map<std::string_view, int64_t>> names;  // each one's spellings
  size_t present = 0;
  for (const int32_t row : rows) {
    if (reader.is_missing(column[row], Role::category)) continue;
    ++present;
    const auto labels =
        encoding.task == Task::classes ? std::vector{column[row]} : labels_in(column[row]);
    for (const std::string_view label : labels) ++names[category_key(label)][trim(label)];
  }
  for (const auto& [key, spellings] : names) {
    encoding.classes.emplace_back(
        std::ranges::max_element(spellings, {}, [](const auto& one) { return one.second; })->first);
  }
  require(task || names.size() <= 20 || 2 * names.size() <= present,
          "{}: the target {} has {} different values in {} rows, so it looks like an identifier; "
          "choose "
          "another --target, or insist with --task classes",
          column.source->name, excerpt(column.name), names.size(), present);
}

void check_classes(const Column& column, std::span<const int32_t> rows,
                   const TargetEncoding& encoding) {
  const std::vector<std::string>& classes = encoding.classes;
  require(classes.size() <= kMostClasses,
          "{}: the target {} has over {} classes; for numbers, use --task regression",
          column.source->name, excerpt(column.name), kMostClasses);
  require(!classes.empty(), "{}: the target {} is empty in every training row", column.source->name,
          excerpt(column.name));
  if (classes.size() > 1 || encoding.task != Task::classes) return;
  const int32_t row =
      *std::ranges::find_if(rows, [&](int32_t one) { return !column[one].empty(); });
  fail(
      "{}: the target {} is {} here and in every other training row, so there is nothing to learn; "
      "choose another --target, or fill in the other class (an empty cell means unknown)",
      column.where(row), excerpt(column.name), excerpt(classes[0]));
}

std::vector<int32_t> encode_classes(const CellReader& reader, const Column& column,
                                    const TargetEncoding& encoding) {
  std::vector<int32_t> labels(column.size(), -1);
  const auto look_up = [&](const auto& key_of_name, const auto& key_of_row) {
    std::map<decltype(key_of_name(encoding.classes[0])), int32_t> numbers;
    for (const std::string& name : encoding.classes)
      numbers.emplace(key_of_name(name), static_cast<int32_t>(numbers.size()));
    for (int64_t row = 0; row < column.size(); ++row) {
      if (reader.is_missing(column[row], encoding.role)) continue;
      const auto found = numbers.find(key_of_row(row));
      labels[row] = found != numbers.end() ? found->second : kUnseenClass;
    }
  };
  if (encoding.role == Role::category) {
    look_up(category_key, [&](int64_t row) { return category_key(column[row]); });
  } else {
    const std::vector<double> values = reader.values(column, encoding.role);
    look_up(
        [](const std::string& name) {
          return parse_number<double>(name).value_or(parse_boolean(name) == true ? 1 : 0);
        },
        [&](int64_t row) { return values[row]; });
  }
  return labels;
}

Matrix<float> encode_lists(const CellReader& reader, const Column& column,
                           const std::vector<std::string>& names) {
  Matrix<float> labels(column.size(), std::ssize(names));
  for (int64_t row = 0; row < column.size(); ++row) {
    if (reader.is_missing(column[row], Role::category))
      std::fill_n(labels.row(row), labels.cols(), NAN);
    for (const std::string_view label : labels_in(column[row])) {
      const std::string key = category_key(label);
      const auto found = std::ranges::lower_bound(names, key, {}, category_key);
      if (found != names.end() && category_key(*found) == key)
        labels(row, found - names.begin()) = 1;
    }
  }
  return labels;
}

}  // namespace

TargetEncoding fit_target(const CellReader& reader, std::span<const Column* const> columns,
                          std::optional<Task> task, std::span<const int32_t> rows) {
  TargetEncoding encoding;
  for (const Column* column : columns) encoding.columns.push_back(column->name);
  const Column& first = *columns[0];
  if (columns.size() > 1) {
    require<UsageError>(task != Task::classes,
                        "several target columns are labels or numbers, not classes");
    const bool flags = std::ranges::all_of(columns, [&](const Column* column) {
      const std::vector<double> values = reader.values(*column, Role::number);
      return std::ranges::all_of(rows, [&](int32_t row) {
        return values[row] == 0 || values[row] == 1 || std::isnan(values[row]);
      });
    });
    return {encoding.columns, task.value_or(flags ? Task::multi_label : Task::regression),
            Role::number, encoding.columns};
  }
  encoding.role = task == Task::regression ? Role::number
                                           : reader.role_of(first, rows).value_or(Role::category);
  if (encoding.role == Role::date || task == Task::multi_label) encoding.role = Role::category;
  (encoding.role == Role::category ? fit_texts : fit_numbers)(reader, first, task, rows, encoding);
  check_classes(first, rows, encoding);
  return encoding;
}

Labels encode_target(const CellReader& reader, std::span<const Column* const> columns,
                     const TargetEncoding& encoding) {
  if (encoding.task == Task::classes) return encode_classes(reader, *columns[0], encoding);
  if (encoding.role == Role::category) return encode_lists(reader, *columns[0], encoding.classes);
  Matrix<float> labels(columns[0]->size(), std::ssize(columns));
  for (int64_t c = 0; c < labels.cols(); ++c) {
    const Column& column = *columns[c];
    const std::vector<double> values = reader.values(column, Role::number);
    for (int64_t row = 0; row < labels.rows(); ++row) {
      const double value = values[row];
      if (encoding.task == Task::multi_label && value != 0 && value != 1 && !std::isnan(value)) {
        fail("{}: the label {} in column {} is neither 0 nor 1; for numbers, use --task regression",
             column.where(row), excerpt(column[row]), excerpt(column.name));
      }
      labels(row, c) = static_cast<float>(value);
    }
  }
  return labels;
}

}  // namespace flashgat
