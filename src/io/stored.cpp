#include "io/stored.h"

#include <zlib.h>

#include "core/text.h"
#include "io/file.h"

namespace flashgat {
namespace {

// Over the contents and not the file's bytes, so a copy by another safetensors writer still opens.
std::string checksum_of(const StoredFile& file) {
  Checksum sum;
  sum.add(file.description);
  for (const auto& [name, tensor] : file.tensors) sum.add(tensor.bytes);
  return sum.text();
}

}  // namespace

void Checksum::add(std::string_view bytes) {
  if (bytes.empty()) return;  // zlib starts anew at a null pointer
  crc_ = crc32_z(crc_, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string Checksum::text() const { return fmt::format("{:08x}", crc_); }

StoredFile parse_stored(const StoredFormat& format, std::string_view bytes) {
  std::map<std::string, std::string> metadata = parse_safetensors_metadata(bytes);
  require(metadata["format"] == format.name, "a safetensors file, but not a flashgat {}",
          format.noun);
  const int version = parse_number<int>(metadata["format_version"]).value_or(0);
  require(version <= format.version,
          "the {} has format version {}, but this flashgat reads up to {}; upgrade flashgat",
          format.noun, version, format.version);
  require(version >= 1 && metadata.contains(format.noun) && metadata.contains("crc32"),
          "the file is damaged: its metadata is incomplete");
  StoredFile file = {version, metadata[format.noun], parse_safetensors(bytes).tensors};
  require(checksum_of(file) == metadata["crc32"],
          "the file is damaged: its checksum does not match; copy or train it again");
  return file;
}

void write_stored(const StoredFormat& format, const StoredFile& file,
                  const std::filesystem::path& path) {
  AtomicFile out(path);
  out.write(format_safetensors({{{"format", format.name},
                                 {"format_version", std::to_string(format.version)},
                                 {format.noun, file.description},
                                 {"crc32", checksum_of(file)}},
                                file.tensors}));
  out.commit();
}

}  // namespace flashgat
