#include <fmt/format.h>

#include "data.h"
#include "device/device.h"
#include "flashgat/threads.h"
#include "predict/spec_json.h"
#include "report/model_text.h"
#include "terminal.h"

namespace flashgat::cli {

void info(const Arguments& arguments) {
  Json json = Json::object();
  std::vector<std::string> lines;
  if (arguments.has_data()) {
    Data data(arguments);
    const EncodedTables& encoded = data.fit(0);
    json = to_json(encoded);
    lines.push_back(describe(encoded, arguments.settings.contains("directed")));
  }
  if (!arguments.model.empty()) {
    const ModelSpec spec = Model::load(arguments.model).spec();
    json["model"] = spec_to_json(spec);
    json["model"]["parameters"] = parameter_count(spec);
    lines.push_back(fmt::format("Model: {}", fmt::join(describe_model(spec), "\n  ")));
  }
  if (lines.empty()) {
    const std::string_view vectors = cpu_backend<float>().name();
    const std::vector<std::string> gpus = gpu_names();
    json = {{"version", FLASHGAT_VERSION},
            {"instruction_set", vectors},
            {"threads", threads()},
            {"gpus", gpus}};
    lines.push_back(
        fmt::format("flashgat {} on {} threads with {}", FLASHGAT_VERSION, threads(), vectors));
    for (size_t i = 0; i < gpus.size(); ++i)
      lines.push_back(fmt::format("cuda:{} is {}", i, gpus[i]));
  }
  if (arguments.json) return print_json(json);
  for (const std::string& line : lines) print_result(line);
}

}  // namespace flashgat::cli
