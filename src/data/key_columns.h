// Finding columns: those that are named, and those that hold ids.
#pragma once

#include "data/table_options.h"

namespace flashgat {

/// `advice` ends the error for a missing one.
std::vector<const Column*> columns_named(const Table& table, std::span<const std::string> names,
                                         std::string_view advice);

/// `given` is the user's name for it, if any, which a table need have only if `strictly`.
const Column& find_ids(const Table& table, const std::string& given, bool strictly);

/// Drops a last row of totals, as a spreadsheet puts it under the columns of numbers.
void drop_total_row(Table& table, Column& ids);

/// Whether a column's name is one for things that people choose, such as item_id.
bool names_goods(const Column& column);

std::array<const Column*, 2> find_ends(const Table& edges, const TableOptions& options);

}  // namespace flashgat
