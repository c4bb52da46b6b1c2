#pragma once

#include "data.h"

namespace flashgat::cli {

/// A model's metrics beside those of simpler predictors, as means over runs.
class Comparison {
 public:
  void add(const std::vector<Figure>& figures);
  void add_without_graph(const std::vector<Figure>& figures);

  /// `title` heads the first column.
  void print(std::string_view title) const;
  Json json() const;

 private:
  std::vector<Figure> means() const;

  std::vector<Figure> sums_;
  int runs_ = 0;
  int runs_without_graph_ = 0;
};

}  // namespace flashgat::cli
