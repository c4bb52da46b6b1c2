// What TU and OGB data sets are made of: files of numbers between commas, whose rows go together by
// their places.
#pragma once

#include "data/raw_tables.h"

namespace flashgat {

/// With `width`, it must have that many columns. With `gaps`, a row of empty cells is a row too.
Table parse_numbers(std::string name, Buffer<char> bytes, size_t width = 0, bool gaps = false);

/// Throws unless each is from `least` to `most`. `what` says what a number stands for.
std::vector<int64_t> whole_numbers(const Column& column, int64_t least, int64_t most,
                                   std::string_view what);

/// Throws unless `table` has the number of rows that `other` calls for.
void require_rows(const Table& table, int64_t rows, const Table& other);

/// Adds the columns of `more`, which must have as many rows, as "NAME" or "NAME 1", "NAME 2" and so
/// on. Those names are added to the list that each of `settings` has in `raw.implied`.
void add_columns(Table& table, Table more, const std::string& name, RawTables& raw,
                 std::initializer_list<const char*> settings = {});

}  // namespace flashgat
