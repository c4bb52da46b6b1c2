#pragma once

#include "io/table.h"

namespace flashgat {

/// A Matrix Market file in coordinate form.
struct MatrixMarket {
  int64_t rows = 0;
  int64_t cols = 0;
  bool symmetric = false;  ///< Then only one triangle is listed.
  Table entries;           ///< "row" and "column", from 1, and "weight" unless it is a pattern.
};

bool is_matrix_market(const Source& source);
MatrixMarket parse_matrix_market(Source source);

}  // namespace flashgat
