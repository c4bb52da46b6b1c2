#include "io/csv.h"

#include "core/text.h"

namespace flashgat {

std::string csv_cell(std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && !parse_number<double>(text);
  const bool quoted = text.find_first_of(",;\"\t\r\n") != std::string_view::npos;
  std::string cell = quoted ? "\"" : "";
  if (formula) cell += '\'';
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  if (quoted) cell += '"';
  return cell;
}

}  // namespace flashgat
