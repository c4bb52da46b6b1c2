#pragma once

#include "data/column_encoding.h"

namespace flashgat {

/// Whether the column alone determines the label on these rows: sorted by it, rows that lie side by
/// side have all but the same label.
bool gives_away(const EncodedColumn& column, Role role, const Labels& labels,
                std::span<const NodeId> rows);

}  // namespace flashgat
