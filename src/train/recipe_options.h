#pragma once

#include "flashgat/recipe.h"

namespace flashgat {

/// Throws a UsageError if a field is out of range or at odds with another.
void check_recipe(const Recipe& recipe);

/// The layers that a recipe gives for data of this shape.
std::vector<LayerOptions> recipe_layers(const Recipe& recipe, int64_t features, int64_t classes);

}  // namespace flashgat
