#include "data/schema.h"

#include "data/json_forms.h"

namespace flashgat {

// These names are part of the model file's format.
NLOHMANN_JSON_SERIALIZE_ENUM(Role, {{Role::number, "number"},
                                    {Role::boolean, "boolean"},
                                    {Role::date, "date"},
                                    {Role::category, "category"}})  // NOLINT
NLOHMANN_JSON_SERIALIZE_ENUM(Task, {{Task::classes, "classes"},
                                    {Task::multi_label, "multi_label"},
                                    {Task::regression, "regression"}})  // NOLINT
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ColumnEncoding, name, role, scaling, marks_missing, categories)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MatrixEncoding, width, names, scalings)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TargetEncoding, columns, task, role, classes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitRule, column, seed, cuts, turns, fingerprint)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Schema, settings, ends, target, split, columns, matrix,
                                   edge_weight, edge_features)

Level Schema::level() const { return TableOptions::of(settings).level.value_or(Level::node); }

Schema Schema::parse(const std::string& json) {
  try {
    Schema schema = nlohmann::json::parse(json);
    const MatrixEncoding& matrix = schema.matrix;
    const auto fits = [&](const auto& list) {
      return list.empty() || std::ssize(list) == matrix.width;
    };
    const TargetEncoding& target = schema.target;
    const bool has_target =
        !target.columns.empty() && !target.classes.empty() &&
        (target.columns.size() == 1 || target.columns.size() == target.classes.size());
    const SplitRule& split = schema.split;
    if (matrix.width >= 0 && fits(matrix.names) && fits(matrix.scalings) &&
        has_target == (schema.level() != Level::link) &&
        (split.turns.empty() || split.turns.size() == split.cuts.size())) {
      return schema;
    }
  } catch (const nlohmann::json::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  fail("the model is damaged: its description of the tables cannot be read");
}

std::string Schema::text() const {
  return nlohmann::json(*this).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace flashgat
