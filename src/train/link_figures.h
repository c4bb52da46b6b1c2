#pragma once

#include "flashgat/train.h"

namespace flashgat {

/// As `evaluate` and `report`, for some edges of a data set of links.
std::optional<Evaluation> evaluate_links(const Model& model, const Dataset& dataset,
                                         std::span<const int32_t> edges, Device device);
std::vector<Figure> report_links(const Model& model, const Dataset& dataset,
                                 std::span<const int32_t> edges, Device device);

}  // namespace flashgat
