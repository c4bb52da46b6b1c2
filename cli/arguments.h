#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flashgat/dataset.h"
#include "flashgat/device.h"
#include "flashgat/recipe.h"

namespace flashgat::cli {

struct Arguments {
  void (*verb)(const Arguments&) = nullptr;

  std::string dataset;
  std::string data_dir;
  std::string model;
  std::string out;
  int threads = 0;
  Device device;
  bool json = false;

  // train
  std::string recipe;
  RecipeSettings settings;
  int64_t seed = 0;
  int runs = 1;
  int gpus = 0;

  // predict
  std::vector<NodeId> nodes;
};

/// Empty after printing the help or the version. Throws UsageError.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

void train(const Arguments& arguments);
void evaluate(const Arguments& arguments);
void predict(const Arguments& arguments);
void info(const Arguments& arguments);

}  // namespace flashgat::cli
