#include "predict/spec_json.h"

#include <nlohmann/json.hpp>

#include "data/json_forms.h"
#include "nn/option_names.h"

namespace flashgat {

template <>
inline constexpr auto kNames<Metric> = std::array{"usual", "roc_auc"};
template <>
inline constexpr auto kNames<Neighbours> = std::array{"within_hops", "given_and_self", "given"};

namespace {

using Json = nlohmann::json;

// These names are part of the file format.
template <class Visit>
void for_each_field(LayerOptions& o, const Visit& visit) {
  visit("inputs", o.inputs);
  visit("receiver_inputs", o.receiver_inputs);
  visit("edge_inputs", o.edge_inputs);
  visit("heads", o.heads);
  visit("width", o.width);
  visit("score", o.score);
  visit("slope", o.slope);
  visit("projection_bias", o.projection_bias);
  visit("score_bias", o.score_bias);
  visit("feature_dropout", o.feature_dropout);
  visit("attention_dropout", o.attention_dropout);
  visit("message_dropout", o.message_dropout);
  visit("mask_per_head", o.mask_per_head);
  visit("residual", o.residual);
  visit("residual_bias", o.residual_bias);
  visit("bias", o.bias);
  visit("average_heads", o.average_heads);
  visit("add_after_mean", o.add_after_mean);
  visit("activation", o.activation);
  visit("allow_zero_in_degree", o.allow_zero_in_degree);
  visit("initialisation", o.initialisation);
  visit("norm", o.norm);
  visit("readout", o.readout);
}

template <class Visit>
void for_each_field(Encoding& encoding, const Visit& visit) {
  visit("directed", encoding.directed);
  visit("neighbours", encoding.neighbours);
  visit("hops", encoding.hops);
  visit("normalise_features", encoding.normalise_features);
  visit("edge_weights", encoding.edge_weights);
  visit("log_degree", encoding.log_degree);
  visit("label_input", encoding.label_input);
  visit("bipartite", encoding.bipartite);
  visit("id_input", encoding.id_input);
}

template <class Fields>
Json write_fields(Fields fields) {
  Json json;
  for_each_field(fields, [&]<class Value>(const char* name, Value value) {
    if constexpr (std::is_enum_v<Value>) {
      json[name] = name_of(value);
    } else if constexpr (std::is_same_v<Value, std::optional<Scaling>>) {
      json[name] = value ? Json(*value) : Json();
    } else {
      json[name] = value;
    }
  });
  return json;
}

template <class Fields>
Fields read_fields(const Json& json) {
  Fields fields;
  for_each_field(fields, [&]<class Value>(const char* name, Value& value) {
    if constexpr (std::is_enum_v<Value>) {
      value = from_name<Value>(json.at(name).get<std::string>(), name);
    } else if constexpr (std::is_same_v<Value, std::optional<Scaling>>) {
      if (!json.at(name).is_null()) json.at(name).get_to(value.emplace());
    } else {
      json.at(name).get_to(value);
    }
  });
  return fields;
}

// Version 1 had no norms, tables or regression.
void upgrade_from_version_1(Json& model) {
  for (Json& layer : model.at("architecture")) layer["norm"] = "none";
  model.at("encoding")
      .update({{"edge_weights", false}, {"log_degree", nullptr}, {"label_input", false}});
  model.update({{"metric", "usual"}, {"targets", Json::array()}, {"tables", nullptr}});
}

// Version 2 predicted only for nodes.
void upgrade_from_version_2(Json& model) {
  for (Json& layer : model.at("architecture")) layer["readout"] = 0;
  model.at("encoding").update({{"id_input", Encoding().id_input}, {"bipartite", false}});
  model.update({{"level", "node"}, {"pooling", Json::array()}, {"typical_size", 1}});
  Json& tables = model.at("tables");
  if (!tables.is_null()) tables["ends"] = tables.at("split")["turns"] = Json::array();
}

}  // namespace

Json spec_to_json(const ModelSpec& spec) {
  Json layers = Json::array();
  for (const LayerOptions& layer : spec.layers) layers.push_back(write_fields(layer));
  Json pooling = Json::array();
  for (const Pooling kind : spec.pooling.kinds) pooling.push_back(name_of(kind));
  return {{"architecture", layers},
          {"level", name_of(spec.level)},
          {"pooling", pooling},
          {"typical_size", spec.pooling.typical_size},
          {"encoding", write_fields(spec.encoding)},
          {"task", name_of(spec.task)},
          {"classes", spec.class_names},
          {"metric", name_of(spec.metric)},
          {"targets", spec.targets},
          {"tables", spec.schema.empty() ? Json() : Json::parse(spec.schema)}};
}

ModelSpec spec_from_json(Json json, int version) {
  if (version == 1) upgrade_from_version_1(json);
  if (version <= 2) upgrade_from_version_2(json);
  ModelSpec spec = {.encoding = read_fields<Encoding>(json.at("encoding")),
                    .task = from_name<Task>(json.at("task").get<std::string>(), "task"),
                    .class_names = json.at("classes"),
                    .metric = from_name<Metric>(json.at("metric").get<std::string>(), "metric"),
                    .targets = json.at("targets"),
                    .schema = json.at("tables").is_null() ? "" : json.at("tables").dump(),
                    .level = from_name<Level>(json.at("level").get<std::string>(), "level"),
                    .pooling = {{}, json.at("typical_size")}};
  for (const Json& kind : json.at("pooling"))
    spec.pooling.kinds.push_back(from_name<Pooling>(kind.get<std::string>(), "pooling"));
  for (const Json& layer : json.at("architecture")) {
    spec.layers.push_back(read_fields<LayerOptions>(layer));
  }
  return spec;
}

}  // namespace flashgat
