// From a table's columns to a model's features.
#pragma once

#include "data/raw_tables.h"
#include "data/schema.h"

namespace flashgat {

/// At most one non-zero a row.
struct EncodedColumn {
  int64_t width = 0;
  Buffer<int32_t> places;
  Buffer<float> values;
};

struct FittedColumn {
  ColumnEncoding encoding;
  const char* left_out = nullptr;  ///< Why, if it is.
  EncodedColumn encoded;
};

/// Fits to `rows`, in a way that their order does not change if `unordered`. A `chosen` column is
/// left out only if nothing can be learned from it.
FittedColumn fit_column(const CellReader& reader, const Column& column,
                        std::span<const int32_t> rows, bool chosen, bool unordered = false);
EncodedColumn encode_column(const CellReader& reader, const Column& column,
                            const ColumnEncoding& encoding);

/// The table's column for each encoding. `source` ends the error for a missing one.
std::vector<const Column*> needed_columns(const Table& table,
                                          std::span<const ColumnEncoding> encodings,
                                          const std::string& source = "");

/// `names` are those of the features' columns, if they have any.
MatrixEncoding fit_matrix(const FeatureRows& features, std::span<const std::string> names,
                          std::span<const int32_t> rows);
Csr<float> encode_matrix(const FeatureRows& features, std::span<const std::string> names,
                         const MatrixEncoding& encoding);

/// Many rare features, several to a row, and no column of centred numbers among them.
bool is_bag_of_words(const Features& features);

/// The columns side by side, and then the matrix if it has any rows.
Csr<float> join_columns(int64_t rows, std::span<const EncodedColumn> columns,
                        const Csr<float>& matrix = {});

}  // namespace flashgat
