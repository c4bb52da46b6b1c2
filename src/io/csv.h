#pragma once

#include <string>
#include <string_view>

namespace flashgat {

/// Text as one CSV cell: quoted where needed, and behind an apostrophe if a spreadsheet would
/// otherwise run it as a formula.
std::string csv_cell(std::string_view text);

}  // namespace flashgat
