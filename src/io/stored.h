// What models and checkpoints share: a safetensors file with a version, a text and a checksum.
#pragma once

#include <filesystem>
#include <span>

#include "io/safetensors.h"

namespace flashgat {

struct StoredFormat {
  const char* name;
  const char* noun;  ///< For messages, and the key of the description.
  int version;       ///< The newest.
};

struct StoredFile {
  int version = 0;
  std::string description;
  std::map<std::string, TensorFile::Tensor> tensors;
};

/// Refuses another format, a newer version and any damage.
StoredFile parse_stored(const StoredFormat& format, std::string_view bytes);

/// In the newest version. If it fails, any old file at `path` stays whole.
void write_stored(const StoredFormat& format, const StoredFile& file,
                  const std::filesystem::path& path);

/// zlib's CRC-32, of one piece after another.
class Checksum {
 public:
  void add(std::string_view bytes);
  template <class T>
  void add(std::span<const T> values) {
    add({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
  }
  std::string text() const;

 private:
  uint32_t crc_ = 0;
};

}  // namespace flashgat
