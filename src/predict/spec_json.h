#pragma once

#include <nlohmann/json_fwd.hpp>

#include "flashgat/model.h"

namespace flashgat {

constexpr int kModelVersion = 3;

/// An object with the keys "architecture", "encoding", "task" and "classes".
nlohmann::json spec_to_json(const ModelSpec& spec);

/// Throws nlohmann::json::exception if a field is missing or of the wrong type.
ModelSpec spec_from_json(nlohmann::json json, int version = kModelVersion);

}  // namespace flashgat
