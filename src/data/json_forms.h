// How a data set's small types are written in flags and files.
#pragma once

#include <array>
#include <nlohmann/json.hpp>

#include "core/names.h"
#include "flashgat/dataset.h"

namespace flashgat {

template <>
inline constexpr auto kNames<Task> = std::array{"classes", "multi_label", "regression"};
template <>
inline constexpr auto kNames<Level> = std::array{"node", "graph", "link"};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Scaling, mean, deviation)

}  // namespace flashgat
