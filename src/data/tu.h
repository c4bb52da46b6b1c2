// The sets of small graphs of Morris et al. (2020): files named NAME_A.txt,
// NAME_graph_indicator.txt and so on, in a zip archive or a folder.
#pragma once

#include "data/raw_tables.h"

namespace flashgat {

bool is_tu_set(const std::filesystem::path& path);
RawTables read_tu_set(const std::filesystem::path& path);

}  // namespace flashgat
