#include "io/csv.h"

#include <cmath>

#include "core/text.h"

namespace flashgat {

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
