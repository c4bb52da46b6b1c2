// The model file. docs/model-file.md describes it.
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "flashgat/model.h"
#include "io/file.h"
#include "io/stored.h"
#include "predict/spec_json.h"

namespace flashgat {
namespace {

using Json = nlohmann::json;

constexpr StoredFormat kFormat = {"flashgat", "model", kModelVersion};

template <class Visit>
void for_each_tensor(const ModelSpec& spec, const Visit& visit) {
  for (size_t layer = 0; layer < spec.layers.size(); ++layer) {
    for (const ParameterShape& shape : parameter_shapes(spec.layers[layer])) {
      visit(fmt::format("layers.{}.{}", layer, shape.name), layer, shape);
    }
  }
}

// The model's form, and the epoch that was kept.
std::pair<ModelSpec, int> read_description(const StoredFile& file) {
  try {
    const Json json = Json::parse(file.description);
    return {spec_from_json(json, file.version), json.value("kept_epoch", -1)};
  } catch (const Json::exception&) {
    fail("the file is damaged: the model's description cannot be read");
  }
}

Model parse_model(std::string_view bytes) {
  const StoredFile file = parse_stored(kFormat, bytes);

  // Shapes first, so that memory is taken only for weights that the file really holds.
  const auto [spec, kept_epoch] = read_description(file);
  for_each_tensor(spec, [&](const std::string& name, size_t, const ParameterShape& shape) {
    const auto found = file.tensors.find(name);
    require(found != file.tensors.end() && found->second.rows == shape.rows &&
                found->second.cols == shape.cols,
            "the file is damaged: it needs a tensor {} of shape [{}, {}]", name, shape.rows,
            shape.cols);
  });
  Model model(spec);
  for_each_tensor(spec, [&](const std::string& name, size_t layer, const ParameterShape& shape) {
    const std::string_view stored = file.tensors.at(name).bytes;
    std::memcpy(model.weights()[layer][shape.parameter].data, stored.data(), stored.size());
  });
  if (const auto found = file.tensors.find("curves"); found != file.tensors.end()) {
    const TensorFile::Tensor& stored = found->second;
    require(stored.cols == 3, "the file is damaged: its curves need 3 columns");
    model.curves() = {{stored.rows, stored.cols}, kept_epoch};
    std::ranges::copy(stored.bytes, reinterpret_cast<char*>(model.curves().epochs.row(0)));
  }
  return model;
}

}  // namespace

Model Model::load(const std::filesystem::path& path) { return parse_file(path, parse_model); }

void Model::save(const std::filesystem::path& path) const {
  StoredFile file;
  try {
    Json description = spec_to_json(spec_);
    description["kept_epoch"] = curves_.kept_epoch;
    file.description = description.dump();
  } catch (const Json::type_error&) {
    fail("cannot write {}: a class name is not UTF-8", path.string());
  }
  for_each_tensor(spec_, [&](const std::string& name, size_t layer, const ParameterShape& shape) {
    const ConstView<float> values = weights_[layer][shape.parameter];
    require(std::all_of(values.data, values.data + values.size(),
                        [](float v) { return std::isfinite(v); }),
            "cannot write {}: {} is not finite", path.string(), name);
    file.tensors[name] = TensorFile::Tensor::of(values);
  });
  if (curves_.epochs.rows() > 0) file.tensors["curves"] = TensorFile::Tensor::of(curves_.epochs);
  write_stored(kFormat, file, path);
}

}  // namespace flashgat
