#include "io/safetensors.h"

#include <array>
#include <nlohmann/json.hpp>

#include "core/text.h"
#include "io/byte_reader.h"

namespace flashgat {
namespace {

using Json = nlohmann::json;

constexpr const char* kMetadataKey = "__metadata__";
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // the format's own limit

// Returns read(header, the tensors' bytes).
template <class Read>
auto with_header(std::string_view bytes, const Read& read) {
  require(bytes.size() > 8 && bytes[8] == '{', "not a safetensors file: it starts with {}",
          excerpt(bytes.substr(0, 16)));
  ByteReader reader(bytes);
  const std::string_view header = reader.counted<uint64_t>();
  require(header.size() <= kMaxHeaderBytes, "the header is over {} bytes", kMaxHeaderBytes);
  try {
    return read(Json::parse(header), reader.rest());
  } catch (const Json::exception&) {
    fail("the file is damaged: its safetensors header cannot be read");
  }
}

std::map<std::string, std::string> metadata_of(const Json& header) {
  return header.value(kMetadataKey, std::map<std::string, std::string>());
}

TensorFile::Tensor read_tensor(const std::string& name, const Json& entry, std::string_view data) {
  require(entry.at("dtype") == "F32" && entry.at("shape").size() == 2,
          "tensor {} is not a float32 matrix", excerpt(name));
  const auto [rows, cols] = entry.at("shape").get<std::array<int64_t, 2>>();
  const auto [begin, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
  require(end <= data.size(), "the file is cut short: tensor {} ends beyond it", excerpt(name));
  uint64_t count = 0;
  require(begin <= end && rows >= 0 && cols >= 0 && !__builtin_mul_overflow(rows, cols, &count) &&
              count <= data.size() && count * sizeof(float) == end - begin,
          "the file is damaged: tensor {} does not have the size of its shape", excerpt(name));
  return {rows, cols, data.substr(begin, end - begin)};
}

}  // namespace

std::map<std::string, std::string> parse_safetensors_metadata(std::string_view bytes) {
  return with_header(bytes,
                     [](const Json& header, std::string_view) { return metadata_of(header); });
}

TensorFile parse_safetensors(std::string_view bytes) {
  return with_header(bytes, [](const Json& header, std::string_view data) {
    TensorFile file = {.metadata = metadata_of(header)};
    size_t used = 0;
    for (const auto& entry : header.items()) {
      if (entry.key() == kMetadataKey) continue;
      file.tensors[entry.key()] = read_tensor(entry.key(), entry.value(), data);
      used += file.tensors[entry.key()].bytes.size();
    }
    require(used == data.size(), "the file is damaged: its tensors take {} of its {} bytes of data",
            used, data.size());
    return file;
  });
}

std::string format_safetensors(const TensorFile& file) {
  Json header = {{kMetadataKey, file.metadata}};
  size_t offset = 0;
  for (const auto& [name, tensor] : file.tensors) {
    header[name] = {{"dtype", "F32"},
                    {"shape", {tensor.rows, tensor.cols}},
                    {"data_offsets", {offset, offset + tensor.bytes.size()}}};
    offset += tensor.bytes.size();
  }
  std::string text = header.dump();
  text.resize((text.size() + 7) / 8 * 8, ' ');  // so that the tensors are aligned

  const auto length = std::bit_cast<std::array<char, 8>>(uint64_t{text.size()});
  std::string bytes = std::string(length.begin(), length.end()) + text;
  for (const auto& [name, tensor] : file.tensors) bytes += tensor.bytes;
  return bytes;
}

}  // namespace flashgat
