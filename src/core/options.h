// Structs whose fields are set by name from text. `declare(fields, visit)` must call
// visit(name, field, help, bounds) for each; flags, keywords, help and checks follow from that.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "core/names.h"

namespace flashgat {

struct Bounds {
  double least = 0;
  double most = 0;
};

namespace options {

template <class Value>
concept List = std::is_same_v<Value, std::vector<typename Value::value_type>>;
template <class Value>
concept Optional = std::is_same_v<Value, std::optional<typename Value::value_type>>;

template <class Value>
std::string describe() {
  if constexpr (List<Value>) {
    return fmt::format("{0}[,{0}...]", describe<typename Value::value_type>());
  } else if constexpr (Optional<Value>) {
    return describe<typename Value::value_type>();
  } else if constexpr (std::is_enum_v<Value>) {
    return all_names<Value>("|");
  } else {
    return std::is_integral_v<Value> ? "N" : std::is_floating_point_v<Value> ? "X" : "TEXT";
  }
}

template <class Value>
void parse(std::string_view name, std::string_view text, Value& field) {
  if constexpr (List<Value>) {
    field.clear();
    for (const std::string_view piece : split(text, ',')) parse(name, piece, field.emplace_back());
  } else if constexpr (Optional<Value>) {
    parse(name, text, field.emplace());
  } else if constexpr (std::is_enum_v<Value>) {
    field = from_name<Value>(trim(text), name);
  } else if constexpr (std::is_same_v<Value, std::string>) {
    field = text;
  } else if constexpr (std::is_same_v<Value, bool>) {
    const std::string word = lower_case(trim(text));
    field = word == "true";
    require<UsageError>(field || word == "false", "{} must be true or false, got {}", name,
                        excerpt(text));
  } else {
    const std::optional<Value> number = parse_number<Value>(trim(text));
    require<UsageError>(number.has_value(), "{} must be a {}, got {}", name,
                        std::is_integral_v<Value>
                            ? fmt::format("whole number of {} bits", 8 * sizeof(Value))
                            : "number",
                        excerpt(text));
    field = *number;
  }
}

template <class Value>
void check_bounds(const char* name, const Value& field, Bounds bounds) {
  if constexpr (List<Value>) {
    for (const auto& value : field) check_bounds(name, value, bounds);
  } else if constexpr (Optional<Value>) {
    if (field) check_bounds(name, *field, bounds);
  } else if constexpr (std::is_same_v<Value, int> || std::is_same_v<Value, double>) {
    require<UsageError>(field >= bounds.least && field <= bounds.most,
                        "{} must be from {} to {}, got {}", name, bounds.least, bounds.most, field);
  }
}

}  // namespace options

template <class Option, class Fields, class Declare>
std::vector<Option> list_options(const Declare& declare) {
  std::vector<Option> listed;
  const Fields fields;
  declare(fields, [&]<class Value>(const char* name, const Value&, const char* help, Bounds) {
    const bool is_switch =
        std::is_same_v<Value, bool> || std::is_same_v<Value, std::optional<bool>>;
    listed.push_back({name, options::describe<Value>(), help, is_switch});
  });
  return listed;
}

template <class Fields, class Declare>
void check_options(const Fields& fields, const Declare& declare) {
  declare(fields, [](const char* name, const auto& field, const char*, Bounds bounds) {
    options::check_bounds(name, field, bounds);
  });
}

/// `kind` names the settings in an error.
template <class Fields, class Declare>
void apply_settings(Fields& fields, const Declare& declare,
                    const std::map<std::string, std::string>& settings, const char* kind) {
  for (const auto& setting : settings) {
    bool known = false;
    declare(fields, [&](const char* name, auto& field, const char*, Bounds) {
      if (setting.first != name) return;
      options::parse(name, setting.second, field);
      known = true;
    });
    require<UsageError>(known, "unknown {} {}; flashgat train --help lists them", kind,
                        excerpt(setting.first));
  }
}

}  // namespace flashgat
