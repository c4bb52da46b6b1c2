// What a cell's text may mean, in the spellings that spreadsheets and locales give it.
#pragma once

#include <optional>
#include <string_view>

namespace flashgat {

/// Empty, NA, NaN, null and their like. In a column of text, only an empty cell is missing.
bool is_missing_value(std::string_view text);

/// With `mark` as the decimal mark. Thousands may be grouped, and % or a currency sign is ignored.
std::optional<double> parse_decimal(std::string_view text, char mark);

/// The one decimal mark with which the text is a number, or 0 if both or neither will do.
char decimal_mark_of(std::string_view text);

bool is_number(std::string_view text);

/// From a word, such as true or No.
std::optional<bool> parse_boolean(std::string_view text);

/// Days since 1970, from a date with an optional time. `day_first` decides between 31/12/2020 and
/// 12/31/2020.
std::optional<double> parse_date(std::string_view text, bool day_first);

}  // namespace flashgat
