#pragma once

#include "data/schema.h"

namespace flashgat {

/// Finds the task, unless it is given, and the classes from these rows alone.
TargetEncoding fit_target(const CellReader& reader, std::span<const Column* const> columns,
                          std::optional<Task> task, std::span<const int32_t> rows);

/// A class that the encoding lacks is kUnseenClass.
Labels encode_target(const CellReader& reader, std::span<const Column* const> columns,
                     const TargetEncoding& encoding);

}  // namespace flashgat
