#pragma once

#include "flashgat/recipe.h"

namespace flashgat {

/// Throws a UsageError if a field is out of range or at odds with another.
void check_recipe(const Recipe& recipe);

struct DataWidths {
  int64_t features = 0;
  int64_t logits = 0;
  int64_t edge_features = 0;
  Level level = Level::node;
};

/// The layers that a recipe gives for data of this shape.
std::vector<LayerOptions> recipe_layers(const Recipe& recipe, const DataWidths& widths);

}  // namespace flashgat
