#include "comparison.h"

#include <fmt/core.h>

#include <cmath>

#include "terminal.h"

namespace flashgat::cli {

void Comparison::add(const std::vector<Figure>& figures) {
  sums_.resize(std::max(sums_.size(), figures.size()), {.without_graph = 0});
  for (size_t i = 0; i < figures.size(); ++i) {
    sums_[i].name = figures[i].name;
    sums_[i].model += figures[i].model;
    sums_[i].constant += figures[i].constant;
  }
  runs_ += figures.empty() ? 0 : 1;
}

void Comparison::add_without_graph(const std::vector<Figure>& figures) {
  for (size_t i = 0; i < figures.size(); ++i) sums_.at(i).without_graph += figures[i].model;
  runs_without_graph_ += figures.empty() ? 0 : 1;
}

std::vector<Figure> Comparison::means() const {
  std::vector<Figure> rows = sums_;
  for (Figure& row : rows) {
    row = {row.name, row.model / runs_, row.constant / runs_,
           row.without_graph / runs_without_graph_};
  }
  return rows;
}

void Comparison::print(std::string_view title) const {
  const auto line = [&](std::string_view name, const std::string& model, const std::string& plain,
                        const std::string& constant) {
    print_result(fmt::format("{:<10}{:>12}{}{:>16}", name, model,
                             runs_without_graph_ > 0 ? fmt::format("{:>16}", plain) : "",
                             constant));
  };
  const auto text = [](double value) {
    if (std::isnan(value)) return std::string("-");
    return std::abs(value) < 1e6 && (value == 0 || std::abs(value) >= 1e-3)
               ? fmt::format("{:.4f}", value)
               : fmt::format("{:.3e}", value);
  };
  if (runs_ > 0) line(title, "model", "without graph", "constant guess");
  for (const Figure& row : means())
    line(metric_label(row.name), text(row.model), text(row.without_graph), text(row.constant));
}

Json Comparison::json() const {
  Json json = Json::object();
  for (const Figure& row : means()) {
    json[row.name] = {
        {"model", row.model}, {"without_graph", row.without_graph}, {"constant", row.constant}};
  }
  return json;
}

}  // namespace flashgat::cli
