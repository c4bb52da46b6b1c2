#include "io/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/text.h"

namespace flashgat {

std::string Source::where(size_t offset) const {
  const auto before = std::count(text.data(), text.data() + offset, separator == 0 ? '\0' : '\n');
  if (origin) return origin(before);
  return fmt::format("{}, {} {}", name, separator == 0 ? "row" : "line", before + 1);
}

Column Column::select(std::span<const int32_t> rows) const {
  Column chosen = {name, source};
  chosen.cells.resize(rows.size());
  std::ranges::transform(rows, chosen.cells.begin(),
                         [&](int32_t row) { return row < 0 ? Cell{} : cells[row]; });
  return chosen;
}

ColumnBuilder::ColumnBuilder(std::string table, std::string name)
    : source_{std::move(table), {}, 0, '.'}, column_{std::move(name)} {}

void ColumnBuilder::add(std::string_view text) {
  require(text.size() <= Cell::kLongest, "{} has a cell of over 16 MB", source_.name);
  Buffer<char>& all = source_.text;
  const size_t offset = all.size();
  column_.cells.push_back({offset, text.size()});
  all.resize(offset + text.size() + 1);
  *std::ranges::copy(text, all.data() + offset).out = '\0';
}

void ColumnBuilder::add(int64_t number) {
  const fmt::format_int digits(number);
  add(std::string_view(digits.data(), digits.size()));
}

void ColumnBuilder::add(double number) {
  if (std::abs(number) < 0x1p53 && number == std::floor(number))
    return add(static_cast<int64_t>(number));
  add(std::isnan(number) ? "" : fmt::to_string(number));
}

Column ColumnBuilder::finish() && {
  column_.source = std::make_shared<Source>(std::move(source_));
  return std::move(column_);
}

Column ColumnBuilder::finish_in_place_of(const Column& origin) && {
  source_.origin = [origin](int64_t row) { return origin.where(row); };
  return std::move(*this).finish();
}

Column Table::take(const Column& column) {
  const auto place = columns.begin() + (&column - columns.data());
  Column taken = std::move(*place);
  columns.erase(place);
  return taken;
}

void Table::keep_rows(std::span<const int32_t> rows) {
  for (Column& column : columns) column = column.select(rows);
}

const Column* Table::find(std::string_view column) const {
  const auto exact = std::ranges::find(columns, column, &Column::name);
  if (exact != columns.end()) return &*exact;
  const std::string key = name_key(column);
  const Column* found = nullptr;
  for (const Column& one : columns) {
    if (key.empty() || name_key(one.name) != key) continue;
    if (found != nullptr) {
      fail("{}: {} could be the column {} or {}; spell it exactly", name, excerpt(column),
           excerpt(found->name), excerpt(one.name));
    }
    found = &one;
  }
  return found;
}

const Column& Table::at(std::string_view column, std::string_view advice) const {
  if (const Column* found = find(column)) return *found;
  require(!columns.empty(), "{} is missing or has only ids, so it has no column {}{}", name,
          excerpt(column), advice);
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const Column& one : columns) names.push_back(one.name);
  fail("{} has no column {}{}; {} {}", name, excerpt(column), advice,
       has_header ? "its columns are" : "it has no header, so its columns are", listed(names));
}

const Column* Table::find_usual(std::span<const std::string_view> keys) const {
  for (const std::string_view key : keys) {
    if (const Column* found = find(key)) return found;
  }
  return nullptr;
}

std::string name_key(std::string_view name) {
  std::string key = lower_case(trim(name));
  for (const std::string_view type :
       {":string", ":int", ":long", ":float", ":double", ":bool", ":boolean", ":date"}) {
    if (key.ends_with(type)) key.resize(key.size() - type.size());
  }
  std::erase_if(
      key, [](char c) { return std::string_view(" _-~:#").find(c) != std::string_view::npos; });
  return key;
}

std::string listed(std::span<const std::string> names) {
  constexpr size_t kShown = 12;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), kShown)))
    shown.push_back(excerpt(name));
  const std::string more =
      names.size() > kShown ? fmt::format(" and {} more", names.size() - kShown) : "";
  return fmt::format("{}{}", fmt::join(shown, ", "), more);
}

}  // namespace flashgat
