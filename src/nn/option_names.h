#pragma once

#include <array>

#include "core/names.h"
#include "flashgat/layer_options.h"
#include "flashgat/pooling.h"

namespace flashgat {

template <>
inline constexpr auto kNames<Score> = std::array{"gat", "gatv2", "constant", "none"};
template <>
inline constexpr auto kNames<Norm> = std::array{"none", "layer", "batch"};
template <>
inline constexpr auto kNames<Activation> = std::array{"none", "relu", "elu"};
template <>
inline constexpr auto kNames<Residual> = std::array{"none", "identity", "linear"};
template <>
inline constexpr auto kNames<Dialect> = std::array{"dgl", "pyg", "paper"};
template <>
inline constexpr auto kNames<Pooling> = std::array{"mean", "sum", "max", "attention"};

}  // namespace flashgat
