#include "data/column_encoding.h"

#include <unordered_map>

#include "core/csr.h"
#include "core/text.h"
#include "data/distinct.h"
#include "data/scaling.h"
#include "device/device.h"

namespace flashgat {
namespace {

constexpr const char* kIdentifier = "an identifier or free text";
constexpr const char* kConstant = "constant";

// Far enough out to keep a value's meaning, and near enough that no sum overflows.
float bounded(double value) { return static_cast<float>(std::clamp(value, -1e4, 1e4)); }

bool is_named_id(std::string_view name) {
  const std::string lower = lower_case(name);
  const bool camel = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                     std::islower(static_cast<unsigned char>(name[name.size() - 3])) != 0;
  return camel || lower == "id" || lower.ends_with("_id") || lower.ends_with(" id") ||
         lower.ends_with("-id") || lower.ends_with(".id");
}

bool all_whole(std::span<const double> values) {
  return std::ranges::all_of(values, [](double v) { return std::isnan(v) || v == std::floor(v); });
}

// Whole numbers, all different, that leave no more gaps than the table has other rows.
bool numbers_the_rows(std::vector<double> values, int64_t table_rows) {
  constexpr size_t kLeastRows = 20;
  if (values.size() < kLeastRows || !all_whole(values)) return false;
  if (std::ranges::max(values) - std::ranges::min(values) >= static_cast<double>(table_rows))
    return false;
  std::ranges::sort(values);
  return std::ranges::adjacent_find(values) == values.end();
}

EncodedColumn encode_values(const std::vector<double>& values, const ColumnEncoding& encoding) {
  EncodedColumn out = {encoding.width(), Buffer<int32_t>(values.size()),
                       Buffer<float>(values.size())};
  for (size_t row = 0; row < values.size(); ++row) {
    const bool marked = std::isnan(values[row]) && encoding.marks_missing;
    out.places[row] = marked ? 1 : 0;
    out.values[row] = marked ? 1
                      : std::isnan(values[row])
                          ? 0
                          : bounded(encoding.scaling.standardise(values[row]));
  }
  return out;
}

EncodedColumn encode_categories(const Distinct& found, const ColumnEncoding& encoding) {
  const std::vector<std::string>& known = encoding.categories;
  std::vector<int32_t> places;
  for (const std::string_view text : found.texts) {
    const std::string key = category_key(text);
    const auto at = std::ranges::lower_bound(known, key, comes_before);
    places.push_back(at != known.end() && *at == key ? static_cast<int32_t>(at - known.begin())
                                                     : -1);
  }
  EncodedColumn out = {encoding.width()};
  for (const int32_t text : found.of_row) {
    out.places.push_back(std::max(places[text], 0));
    out.values.push_back(places[text] < 0 ? 0 : 1);
  }
  return out;
}

FittedColumn fit_categories(const CellReader& reader, const Column& column,
                            std::span<const int32_t> rows, bool chosen) {
  const int64_t least = std::clamp<int64_t>(std::ssize(rows) / 20, 2, 10);  // fewer in a tiny table
  const Distinct found = Distinct::of(column);
  std::vector<int64_t> counts(found.texts.size());
  for (const int32_t row : rows) ++counts[found.of_row[row]];
  std::unordered_map<std::string, int64_t> by_key;
  for (size_t i = 0; i < counts.size(); ++i) {
    const bool counted = counts[i] > 0 && !reader.is_missing(trim(found.texts[i]), Role::category);
    if (counted) by_key[category_key(found.texts[i])] += counts[i];
  }
  FittedColumn fitted = {{column.name, Role::category}};
  int64_t present = 0;
  int64_t covered = 0;
  for (const auto& [key, count] : by_key) {
    if (count == std::ssize(rows)) return {.left_out = kConstant};
    present += count;
    if (count < least) continue;
    covered += count;
    fitted.encoding.categories.push_back(key);
  }
  std::ranges::sort(fitted.encoding.categories, comes_before);
  if (covered == 0 || (!chosen && 20 * covered < present)) return {.left_out = kIdentifier};
  fitted.encoded = encode_categories(found, fitted.encoding);
  return fitted;
}

}  // namespace

FittedColumn fit_column(const CellReader& reader, const Column& column,
                        std::span<const int32_t> rows, bool chosen, bool unordered) {
  const std::optional<Role> role = reader.role_of(column, rows);
  if (!role) return {.left_out = "empty"};
  if (role == Role::category || (is_named_id(column.name) && role == Role::number)) {
    return fit_categories(reader, column, rows, chosen);
  }
  const std::vector<double> values = reader.values(column, *role);
  std::vector<double> seen;
  for (const int32_t row : rows) {
    if (!std::isnan(values[row])) seen.push_back(values[row]);
  }
  if (unordered) std::ranges::sort(seen);
  FittedColumn fitted = {{column.name, *role, {}, seen.size() < rows.size()}};
  if (seen.empty()) return {.left_out = "empty"};
  if (std::ranges::min(seen) == std::ranges::max(seen) && !fitted.encoding.marks_missing)
    return {.left_out = kConstant};
  if (role == Role::number && !chosen && numbers_the_rows(seen, column.size()))
    return {.left_out = kIdentifier};
  if (role != Role::date && std::ranges::all_of(seen, [](double v) { return v == 0 || v == 1; })) {
    fitted.encoding.role = Role::boolean;
  } else {
    fitted.encoding.scaling = fit_scaling(seen);
  }
  fitted.encoded = encode_values(values, fitted.encoding);
  return fitted;
}

EncodedColumn encode_column(const CellReader& reader, const Column& column,
                            const ColumnEncoding& encoding) {
  return encoding.role == Role::category
             ? encode_categories(Distinct::of(column), encoding)
             : encode_values(reader.values(column, encoding.role), encoding);
}

std::vector<const Column*> needed_columns(const Table& table,
                                          std::span<const ColumnEncoding> encodings,
                                          const std::string& source) {
  std::vector<const Column*> columns;
  for (const ColumnEncoding& encoding : encodings)
    columns.push_back(&table.at(encoding.name, ", which the model needs" + source));
  return columns;
}

MatrixEncoding fit_matrix(const FeatureRows& features, std::span<const std::string> names,
                          std::span<const int32_t> rows) {
  const Csr<float> by_column = transpose(select_rows(features.values, rows));
  MatrixEncoding encoding;
  for (int64_t c = 0; c < by_column.rows(); ++c) {
    const auto first = by_column.values.begin() + by_column.offsets[c];
    std::vector<double> values(first, first + by_column.row_size(c));
    if (!names.empty() && values.empty()) continue;
    if (!names.empty()) encoding.names.push_back(names[c]);
    Scaling& scaling = encoding.scalings.emplace_back();
    if (std::ranges::all_of(values, [](double v) { return v == 0 || v == 1 || !std::isfinite(v); }))
      continue;
    std::ranges::replace_if(
        values, [](double v) { return std::isinf(v); }, NAN);
    if (2 * values.size() > rows.size()) {
      values.resize(rows.size(), 0);
      scaling = fit_scaling(values);
    } else {  // centring would fill in the zeros
      for (double& value : values) value = std::abs(value);
      scaling.deviation = fit_scaling(values).mean;
    }
  }
  encoding.width = std::ssize(encoding.scalings);
  if (std::ranges::count(encoding.scalings, Scaling()) == encoding.width) encoding.scalings.clear();
  return encoding;
}

Csr<float> encode_matrix(const FeatureRows& features, std::span<const std::string> names,
                         const MatrixEncoding& encoding) {
  const Csr<float>& given = features.values;
  const bool by_name = !encoding.names.empty();
  require(by_name ? !names.empty() || given.entries() == 0
                  : names.empty() && given.cols == encoding.width,
          "{} does not have the form that the model was trained on: {}", features.name,
          by_name ? "rows of node, feature and value"
                  : fmt::format("a matrix of {} columns", encoding.width));
  std::vector<int32_t> places(given.cols);
  for (int32_t c = 0; c < given.cols; ++c) {
    const auto at = by_name && !names.empty()
                        ? std::ranges::lower_bound(encoding.names, names[c], comes_before)
                        : encoding.names.end();
    places[c] = !by_name ? c
                : at != encoding.names.end() && *at == names[c]
                    ? static_cast<int32_t>(at - encoding.names.begin())
                    : -1;
  }
  std::vector<int32_t> centred;
  for (int32_t c = 0; c < std::ssize(encoding.scalings); ++c) {
    if (encoding.scalings[c].mean != 0) centred.push_back(c);
  }
  std::vector<int64_t> last_row(encoding.width, -1);
  return group_by_row<float>(given.rows(), encoding.width, [&](const auto& emit) {
    std::ranges::fill(last_row, -1);
    for (int64_t row = 0; row < given.rows(); ++row) {
      const auto put = [&](int32_t c, double value) {
        if (std::isinf(value)) fail("{}: a feature in column {} is infinite", features.name, c + 1);
        last_row[c] = row;
        if (!std::isnan(value))
          emit(
              row, c,
              bounded(encoding.scalings.empty() ? value : encoding.scalings[c].standardise(value)));
      };
      for (int64_t at = given.offsets[row]; at < given.offsets[row + 1]; ++at) {
        if (places[given.indices[at]] >= 0) put(places[given.indices[at]], given.values[at]);
      }
      for (const int32_t c : centred) {
        if (last_row[c] != row) put(c, 0);
      }
    }
  });
}

bool is_bag_of_words(const Features& features) {
  constexpr int64_t kLeastWidth = 300;
  constexpr int64_t kLeastInARow = 8;
  constexpr double kDensest = 0.1;
  const auto is_one = [](const Csr<float>& sparse) {
    return sparse.cols >= kLeastWidth &&
           sparse.entries() >= kLeastInARow * std::max<int64_t>(sparse.rows(), 1) &&
           static_cast<double>(sparse.entries()) <=
               kDensest * static_cast<double>(sparse.rows() * sparse.cols) &&
           std::ranges::all_of(sparse.values, [](float value) { return value >= 0; });
  };
  return std::visit(
      [&]<class Stored>(const Stored& stored) {
        if constexpr (std::is_same_v<Stored, Csr<float>>) {
          return is_one(stored);
        } else {
          return is_one(cpu_backend<float>().compress(stored, kDensest).value_or(Csr<float>()));
        }
      },
      features);
}

Csr<float> join_columns(int64_t rows, std::span<const EncodedColumn> columns,
                        const Csr<float>& matrix) {
  Csr<float> joined;
  for (int64_t row = 0; row < rows; ++row) {
    joined.cols = 0;
    const auto add = [&](int32_t place, float value) {
      if (value == 0) return;
      joined.indices.push_back(static_cast<int32_t>(joined.cols + place));
      joined.values.push_back(value);
    };
    for (const EncodedColumn& column : columns) {
      add(column.places[row], column.values[row]);
      joined.cols += column.width;
    }
    if (matrix.rows() > 0) {
      for (int64_t at = matrix.offsets[row]; at < matrix.offsets[row + 1]; ++at)
        add(matrix.indices[at], matrix.values[at]);
    }
    joined.offsets.push_back(std::ssize(joined.values));
  }
  joined.cols = matrix.cols;
  for (const EncodedColumn& column : columns) joined.cols += column.width;
  return joined;
}

}  // namespace flashgat
