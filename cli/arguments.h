#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "flashgat/dataset.h"
#include "flashgat/device.h"
#include "flashgat/recipe.h"
#include "flashgat/tables.h"

namespace flashgat::cli {

struct Arguments {
  void (*verb)(const Arguments&) = nullptr;

  std::string dataset;
  std::string data_dir;
  TableFiles files;
  TableSettings tables;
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
  int folds = 0;
  int gpus = 0;
  bool resume = false;
  int checkpoint_seconds = 60;
  bool no_baseline = false;

  std::string report;

  // predict and explain
  std::vector<std::string> nodes;
  std::string pairs;
  int top = 0;
  std::string embeddings;
  std::string node_embeddings;

  int trainings() const { return runs * std::max(folds, 1); }
  bool has_files() const { return !files.edges.empty() || !files.bundle.empty(); }
  bool has_data() const { return has_files() || !dataset.empty(); }
};

/// Empty after printing the help or the version. Throws UsageError.
std::optional<Arguments> parse_arguments(int count, const char* const* words);

void train(const Arguments& arguments);
void evaluate(const Arguments& arguments);
void predict(const Arguments& arguments);
void explain(const Arguments& arguments);
void info(const Arguments& arguments);

}  // namespace flashgat::cli
