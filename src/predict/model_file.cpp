// The model file. docs/model-file.md describes it.
#include <zlib.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "flashgat/model.h"
#include "io/file.h"
#include "io/safetensors.h"
#include "predict/spec_json.h"

namespace flashgat {
namespace {

using Json = nlohmann::json;

constexpr int kFormatVersion = 1;

// Over the contents and not the file's bytes, so a copy by another safetensors writer still opens.
std::string checksum(const TensorFile& file) {
  uLong crc = 0;
  const auto add = [&](std::string_view bytes) {
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  add(file.metadata.at("model"));
  for (const auto& [name, tensor] : file.tensors) add(tensor.bytes);
  return fmt::format("{:08x}", crc);
}

template <class Visit>
void for_each_tensor(const ModelSpec& spec, const Visit& visit) {
  for (size_t layer = 0; layer < spec.layers.size(); ++layer) {
    for (const ParameterShape& shape : parameter_shapes(spec.layers[layer])) {
      visit(fmt::format("layers.{}.{}", layer, shape.name), layer, shape);
    }
  }
}

void check_version(std::map<std::string, std::string> metadata) {
  require(metadata["format"] == "flashgat", "a safetensors file, but not a flashgat model");
  const int version = parse_number<int>(metadata["format_version"]).value_or(0);
  require(version <= kFormatVersion,
          "the model has format version {}, but this flashgat reads up to {}; upgrade flashgat",
          version, kFormatVersion);
  require(version >= 1 && metadata.contains("model") && metadata.contains("crc32"),
          "the file is damaged: its metadata is incomplete");
}

ModelSpec read_spec(const TensorFile& file) {
  try {
    return spec_from_json(Json::parse(file.metadata.at("model")));
  } catch (const Json::exception&) {
    fail("the file is damaged: the model's description cannot be read");
  }
}

Model parse_model(std::string_view bytes) {
  check_version(parse_safetensors_metadata(bytes));
  const TensorFile file = parse_safetensors(bytes);
  require(checksum(file) == file.metadata.at("crc32"),
          "the file is damaged: its checksum does not match; copy or train it again");

  // Shapes first, so that memory is taken only for weights that the file really holds.
  const ModelSpec spec = read_spec(file);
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
  return model;
}

}  // namespace

Model Model::load(const std::filesystem::path& path) { return parse_file(path, parse_model); }

void Model::save(const std::filesystem::path& path) const {
  TensorFile file;
  file.metadata = {{"format", "flashgat"}, {"format_version", std::to_string(kFormatVersion)}};
  try {
    file.metadata["model"] = spec_to_json(spec_).dump();
  } catch (const Json::type_error&) {
    fail("cannot write {}: a class name is not UTF-8", path.string());
  }
  for_each_tensor(spec_, [&](const std::string& name, size_t layer, const ParameterShape& shape) {
    const ConstView<float> values = weights_[layer][shape.parameter];
    file.tensors[name] = {
        shape.rows,
        shape.cols,
        {reinterpret_cast<const char*>(values.data), values.size() * sizeof(float)}};
  });
  file.metadata["crc32"] = checksum(file);
  AtomicFile out(path);
  out.write(format_safetensors(file));
  out.commit();
}

}  // namespace flashgat
