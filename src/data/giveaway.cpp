#include "data/giveaway.h"

#include <algorithm>
#include <cmath>

#include "core/random.h"

namespace flashgat {
namespace {

double distance(const Labels& labels, NodeId a, NodeId b) {
  if (const auto* classes = std::get_if<std::vector<int32_t>>(&labels))
    return (*classes)[a] != (*classes)[b] ? 1 : 0;
  const auto& rows = std::get<Matrix<float>>(labels);
  double total = 0;
  for (int64_t c = 0; c < rows.cols(); ++c) {
    const double gap = double{rows(a, c)} - rows(b, c);
    if (!std::isnan(gap)) total += gap * gap;
  }
  return total;
}

}  // namespace

bool gives_away(const EncodedColumn& column, Role role, const Labels& labels,
                std::span<const NodeId> rows) {
  constexpr size_t kLeastRows = 20;
  constexpr size_t kEnoughRows = 4000;
  constexpr double kLeftUnexplained = 0.02;
  if (rows.size() < kLeastRows) return false;
  std::vector<NodeId> order;
  for (size_t i = 0; i < rows.size(); i += rows.size() / kEnoughRows + 1) order.push_back(rows[i]);
  RandomStream(RandomKey(0)).shuffle(std::span(order));
  double by_chance = 0;
  for (size_t i = 1; i < order.size(); ++i) by_chance += distance(labels, order[i - 1], order[i]);

  const auto key = [&](NodeId row) { return std::pair(column.places[row], column.values[row]); };
  std::ranges::stable_sort(order, {}, key);
  // A label may change where the value does: freely for a category, and once a class for a number.
  double within = 0;
  double between = 0;
  std::set<int32_t> classes;
  const auto* class_of = std::get_if<std::vector<int32_t>>(&labels);
  size_t values = 1;
  for (size_t i = 1; i < order.size(); ++i) {
    const bool same = key(order[i - 1]) == key(order[i]);
    (same ? within : between) += distance(labels, order[i - 1], order[i]);
    values += same ? 0 : 1;
    if (class_of != nullptr) classes.insert((*class_of)[order[i]]);
  }
  const bool few_values = role == Role::category || 5 * values <= order.size();
  const double excused = std::max(0.0, static_cast<double>(classes.size()) - 1);
  constexpr double kEnoughContrast = 8;
  return by_chance >= (class_of != nullptr ? kEnoughContrast : 1e-30) &&
         within + (few_values ? 0 : std::max(0.0, between - excused)) <=
             kLeftUnexplained * by_chance;
}

}  // namespace flashgat
