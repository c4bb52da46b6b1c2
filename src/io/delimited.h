// Delimited text, as people save it.
#pragma once

#include <optional>
#include <set>

#include "io/table.h"

namespace flashgat {

struct DelimitedHints {
  char separator = 0;                ///< Found from the text if 0.
  std::optional<bool> header;        ///< For a first row that has none of the known names.
  std::set<std::string> known_keys;  ///< The name_key of names that mark a header.
};

/// Where a file's table lies, and how it is cut.
struct DelimitedLayout {
  char separator = ',';
  size_t begin = 0;  ///< Of the header if there is one, or else of the first row.
  bool header = false;
  size_t width = 0;
  std::vector<std::string> notes;
  bool keeps_empty_rows = false;  ///< Those with all their separators.
};

/// Text as UTF-8, without a byte-order mark, and with a line feed at the end of every line.
/// `encoding` is a name that iconv knows.
Source text_source(std::string name, Buffer<char> bytes, const std::string& encoding);

/// Looks at the first rows for the separator, comments, titles and a header.
DelimitedLayout find_layout(Source& source, const DelimitedHints& hints);

/// Leaves out empty rows and comments.
Table parse_delimited(Source text, const DelimitedLayout& layout);

}  // namespace flashgat
