#pragma once

#include "core/random.h"
#include "flashgat/parameters.h"

namespace flashgat {

/// Draws a layer's parameters from the distributions of options.initialisation.
void initialise(const LayerOptions& options, RandomKey key, const Parameters<float>& parameters);

}  // namespace flashgat
