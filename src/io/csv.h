#pragma once

#include <string>
#include <string_view>

namespace flashgat {

/// Whether a spreadsheet would run the text, once any leading apostrophes are gone.
inline bool starts_formula(std::string_view text) {
  const size_t first = text.find_first_not_of('\'');
  return first < text.size() &&
         std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos;
}

/// Appends a comma and the shortest text that reads back as this number.
void append_cell(std::string& line, float number);

/// Text as one CSV cell: quoted where needed, and behind an apostrophe if a spreadsheet would
/// otherwise run it as a formula. Reading a table takes that apostrophe off again.
std::string csv_cell(std::string_view text);

}  // namespace flashgat
