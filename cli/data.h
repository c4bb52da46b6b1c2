// What the verbs share: opening data and output, and putting them into words.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "arguments.h"
#include "flashgat/train.h"

namespace flashgat::cli {

using Json = nlohmann::ordered_json;

Dataset open_dataset(const Arguments& arguments);

/// Finds out before any work whether --out can be written, and that it is none of the inputs.
void check_output(const Arguments& arguments);

/// One line with the data set's name and sizes.
std::string describe(const Dataset& dataset);
Json to_json(const Dataset& dataset);

/// "accuracy" or "micro-F1"
std::string_view metric_label(Task task);

/// The score, or null.
Json score_json(const std::optional<Evaluation>& evaluation);

void print_json(const Json& json);

}  // namespace flashgat::cli
