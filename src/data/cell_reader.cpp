#include "data/cell_reader.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/check.h"
#include "core/text.h"
#include "io/cells.h"

namespace flashgat {

std::string category_key(std::string_view text) {
  text = trim(text);
  if (text.ends_with(".0") && parse_number<int64_t>(text.substr(0, text.size() - 2)))
    text.remove_suffix(2);
  return lower_case(text);
}

bool CellReader::is_missing(std::string_view text, Role role) const {
  return (role == Role::category ? text.empty() : is_missing_value(trim(text))) ||
         std::ranges::count(options_.missing, text) > 0;
}

std::optional<Role> CellReader::role_of(const Column& column, std::span<const int32_t> rows) const {
  if (std::ranges::any_of(options_.categories, [&](const std::string& name) {
        return name_key(name) == name_key(column.name);
      })) {
    return Role::category;
  }
  constexpr int kEnough = 2000;
  int present = 0;
  int numbers = 0;
  int words = 0;
  int dates = 0;
  std::array<std::set<std::string_view>, 2> distinct;  // texts and numbers
  bool codes = false;                                  // such as 007
  for (size_t i = 0; i < rows.size() && present < kEnough; ++i) {
    const std::string_view text = trim(column[rows[i]]);
    if (is_missing(text, Role::number)) continue;
    ++present;
    const bool number = is_number(text);
    distinct[number ? 1 : 0].insert(text);
    if (number) {
      ++numbers;
      codes |= text.size() > 1 && text[0] == '0' &&
               text.find_first_not_of("0123456789") == std::string_view::npos;
    } else if (parse_boolean(text)) {
      ++words;
    } else if (parse_date(text, true) || parse_date(text, false)) {
      ++dates;
    }
  }
  if (present == 0) return {};
  if (words > 0 && words + numbers == present && words >= numbers) return Role::boolean;
  if (2 * dates > present) return Role::date;
  // A word such as "unknown" may outnumber the numbers.
  const bool varied = distinct[1].size() > 20 && distinct[0].size() <= 3;
  return (2 * numbers > present || varied) && !codes ? Role::number : Role::category;
}

char CellReader::decimal_mark(const Column& column) const {
  int64_t open = -1;  // a row such as 1,234
  for (int64_t row = 0; row < column.size(); ++row) {
    const std::string_view text = trim(column[row]);
    if (text.find_first_of(".,") == std::string_view::npos) continue;
    if (const char mark = decimal_mark_of(text)) return mark;
    if (open < 0 && is_number(text)) open = row;
  }
  const Source& source = *column.source;
  if (open < 0 || source.separator == 0) return '.';
  if (source.decimal != 0) return source.decimal;
  if (options_.decimal) return options_.decimal == DecimalMark::point ? '.' : ',';
  const bool comma = column[open].find(',') != std::string_view::npos;
  if (source.separator == ',' || (source.separator != ';' && !comma)) return '.';
  fail(
      "{}: {} in column {} may have a decimal mark or grouped thousands; say which with --decimal "
      "point or --decimal comma",
      column.where(open), excerpt(column[open]), excerpt(column.name));
}

std::optional<DateOrder> CellReader::shown_order(const Column& column) {
  for (int64_t row = 0; row < column.size(); ++row) {
    const std::string_view text = trim(column[row]);
    if (text.size() > 4 && text[4] == '-' && is_number(text.substr(0, 4))) continue;  // ISO
    const bool by_day = parse_date(text, true).has_value();
    if (by_day != parse_date(text, false).has_value())
      return by_day ? DateOrder::dmy : DateOrder::mdy;
  }
  return {};
}

bool CellReader::day_first(const Column& column) const {
  if (const std::optional<DateOrder> shown = shown_order(column)) return shown == DateOrder::dmy;
  int64_t open = 0;
  const auto settled = [&](std::string_view text) {
    return parse_date(text, true) == parse_date(text, false);
  };
  while (!options_.date_order && open < column.size() && settled(trim(column[open]))) ++open;
  if (options_.date_order || open == column.size()) return options_.date_order == DateOrder::dmy;
  fail(
      "{}: {} in column {} may have the day or the month first; say which with --date-order dmy or "
      "--date-order mdy",
      column.where(open), excerpt(column[open]), excerpt(column.name));
}

std::vector<double> CellReader::values(const Column& column, Role role) const {
  const bool dates = role == Role::date;
  const bool by_day = dates && day_first(column);
  const char mark = dates ? '.' : decimal_mark(column);
  std::vector<double> values(column.size(), NAN);
  for (int64_t row = 0; row < column.size(); ++row) {
    const std::string_view text = trim(column[row]);
    if (is_missing(text, role)) continue;
    std::optional<double> value = dates ? parse_date(text, by_day) : parse_decimal(text, mark);
    if (!value && !dates) value = parse_boolean(text);
    if (!value) {
      fail(
          "{}: {} in column {} is not {}; correct it, treat it as empty with --missing, or read "
          "the "
          "column as text with --categories",
          column.where(row), excerpt(text), excerpt(column.name),
          dates                   ? "a date"
          : role == Role::boolean ? "true or false"
                                  : "a number");
    }
    if (!(std::abs(*value) <= FLT_MAX)) {
      fail(
          "{}: {} in column {} is infinite or too large; correct it, or treat it as empty with "
          "--missing",
          column.where(row), excerpt(text), excerpt(column.name));
    }
    values[row] = *value;
  }
  return values;
}

}  // namespace flashgat
