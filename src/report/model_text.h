#pragma once

#include "flashgat/model.h"

namespace flashgat {

int64_t parameter_count(const ModelSpec& spec);

/// A first line of its size, and then one for each layer, its input and its output.
std::vector<std::string> describe_model(const ModelSpec& spec);

}  // namespace flashgat
