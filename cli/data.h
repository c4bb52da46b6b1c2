// What the verbs share: opening data and output, and putting them into words.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "arguments.h"
#include "flashgat/train.h"

namespace flashgat::cli {

using Json = nlohmann::ordered_json;

/// What the arguments name: a data set, or tables that are encoded for each use.
class Data {
 public:
  explicit Data(const Arguments& arguments, const Model* model = nullptr);

  bool from_tables() const { return tables_.has_value(); }

  /// Valid until the next call.
  const EncodedTables& fit(uint64_t seed, Fold fold = {});
  const EncodedTables& for_model(TargetUse use);

 private:
  std::optional<Tables> tables_;
  EncodedTables encoded_;
};

/// Finds out before any work whether these can be written, and that none is an input or another of
/// them. Empty ones are left out.
void check_outputs(const Arguments& arguments, const std::vector<std::string>& paths);

/// What was understood, in a few lines. For tables, that includes how their edges merge.
std::string describe(const EncodedTables& data, bool directed);
Json to_json(const EncodedTables& data);

inline std::string_view metric_name(const ModelSpec& spec) {
  return flashgat::metric_name(spec.task, spec.metric);
}

/// The score, or null.
Json score_json(const std::optional<Evaluation>& evaluation);

void print_json(const Json& json);

}  // namespace flashgat::cli
