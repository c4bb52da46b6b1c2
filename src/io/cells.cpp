#include "io/cells.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace flashgat {
namespace {

using namespace std::string_view_literals;

template <size_t kCount>
bool is_one_of(std::string_view text, const std::array<std::string_view, kCount>& words) {
  return text.size() <= 9 && std::ranges::count(words, lower_case(text)) > 0;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view without_unit(std::string_view text) {
  for (const std::string_view unit : {"%"sv, "$"sv, "€"sv, "£"sv, "¥"sv, "\u00A0"sv}) {
    take_prefix(text, unit);
    if (text.ends_with(unit)) text.remove_suffix(unit.size());
    text = trim(text);
  }
  return text;
}

// Takes the digits before the decimal mark. Groups after the first must have three.
std::optional<std::string> take_whole_part(std::string_view& text, char mark) {
  const std::array groupers = {mark == '.' ? ","sv : "."sv, " "sv, "'"sv, "\u00A0"sv, "\u202F"sv};
  std::string digits;
  for (bool first = true;; first = false) {
    const size_t length = std::min(text.find_first_not_of("0123456789"), text.size());
    if (!first && length != 3) return {};
    digits += text.substr(0, length);
    text.remove_prefix(length);
    if (std::ranges::none_of(groupers, [&](std::string_view g) { return take_prefix(text, g); }))
      return digits;
    if (first && (length == 0 || length > 3 || digits[0] == '0')) return {};
  }
}

}  // namespace

bool is_missing_value(std::string_view text) {
  if (text.empty() || (text[0] >= '0' && text[0] <= '9')) return text.empty();
  return is_one_of(text, std::array{"na"sv, "n/a"sv, "#n/a"sv, "<na>"sv, "nan"sv, "nat"sv, "null"sv,
                                    "none"sv, "\\n"sv, "-"sv, "?"sv});
}

std::optional<double> parse_decimal(std::string_view text, char mark) {
  if (mark == '.' || text.find('.') == std::string_view::npos) {
    if (const std::optional<double> plain = parse_number<double>(text)) return plain;
  }
  text = without_unit(text);
  const bool negative = take_prefix(text, "-") || take_prefix(text, "−");
  if (!negative) take_prefix(text, "+");
  text = without_unit(text);
  std::optional<std::string> number = take_whole_part(text, mark);
  if (!number || text.starts_with('-')) return {};
  if (take_prefix(text, {&mark, 1})) *number += '.';
  const std::optional<double> value = parse_number<double>(number->append(text));
  return value && negative ? -*value : value;
}

char decimal_mark_of(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return 0;
  const bool point = parse_decimal(text, '.').has_value();
  return point == parse_decimal(text, ',').has_value() ? '\0' : point ? '.' : ',';
}

bool is_number(std::string_view text) {
  return parse_decimal(text, '.') || parse_decimal(text, ',');
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (is_one_of(text, std::array{"true"sv, "yes"sv, "t"sv, "y"sv, "wahr"sv, "vrai"sv, "verdadero"sv,
                                 "vero"sv, "waar"sv})) {
    return true;
  }
  if (is_one_of(text, std::array{"false"sv, "no"sv, "f"sv, "n"sv, "falsch"sv, "faux"sv, "falso"sv,
                                 "onwaar"sv})) {
    return false;
  }
  return {};
}

}  // namespace flashgat
