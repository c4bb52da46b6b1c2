#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace flashgat {

/// Text from a user or a file, fit for a message: quoted, escaped and cut short.
std::string excerpt(std::string_view text);

/// The same without quotes if it needs none, for a table in a terminal.
std::string printable(std::string_view text);

std::string lower_case(std::string_view ascii);

std::string_view trim(std::string_view text);

/// The pieces between separators, each trimmed.
std::vector<std::string_view> split(std::string_view text, char separator);

/// Empty unless the whole text is one number that fits.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return {};
  return number;
}

}  // namespace flashgat
