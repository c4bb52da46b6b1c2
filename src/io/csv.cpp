#include "io/csv.h"

#include <array>
#include <cmath>

#include "core/text.h"

namespace flashgat {

void append_cell(std::string& line, float number) {
  std::array<char, 24> text = {','};
  line.append(text.data(), std::to_chars(&text[1], text.end(), number).ptr);
}

std::string csv_cell(std::string_view text) {
  const bool formula =
      starts_formula(text) && !std::isfinite(parse_number<double>(text).value_or(NAN));
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos ||
                      text != trim(text) || text.find_first_of("#%") == 0;
  std::string cell = quoted ? "\"" : "";
  if (formula) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  if (quoted) cell += '"';
  return cell;
}

}  // namespace flashgat
