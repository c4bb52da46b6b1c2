// A data set of the Open Graph Benchmark (Hu et al., 2020) as it is downloaded: a folder with
// raw/edge.csv.gz, its other tables, and split/NAME/.
#pragma once

#include "data/raw_tables.h"

namespace flashgat {

/// `path` may also be that of raw/ itself.
bool is_ogb_set(const std::filesystem::path& path);
RawTables read_ogb_set(const std::filesystem::path& path, const TableOptions& options);

}  // namespace flashgat
