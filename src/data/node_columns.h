// Which columns of the node table become features.
#pragma once

#include "data/column_encoding.h"
#include "data/table_summary.h"

namespace flashgat {

/// Chooses them, fits them to `rows` and adds them to the schema. `data` has its labels and splits.
std::vector<EncodedColumn> fit_node_columns(const Tables::Linked& tables, const Dataset& data,
                                            std::span<const NodeId> rows, Schema& schema,
                                            FitReport& report);

std::vector<EncodedColumn> encode_node_columns(const Tables::Linked& tables, const Schema& schema,
                                               FitReport& report);

}  // namespace flashgat
