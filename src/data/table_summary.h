#pragma once

#include "data/linked_tables.h"
#include "data/schema.h"

namespace flashgat {

struct FitReport {
  std::map<std::string, std::vector<std::string>> left_out;  ///< Columns by the reason.
  std::vector<std::string> warnings;
};

/// Adds to the summary of `out`, and names each column's role.
void summarise(const Tables::Linked& tables, const Schema& schema, const FitReport& report,
               EncodedTables& out);

}  // namespace flashgat
