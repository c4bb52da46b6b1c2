#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "core/check.h"

namespace flashgat {

/// No file that is read whole, and no member of an archive, may be larger.
constexpr int64_t kMaxFileBytes = int64_t{16} << 30;

std::string read_file(const std::filesystem::path& path);

/// Returns parse(), with `source` put in front of any error's message.
template <class Parse>
auto naming(std::string_view source, const Parse& parse) {
  try {
    return parse();
  } catch (const Error& error) {
    fail("{}: {}", source, error.what());
  }
}

/// Returns parse(the file's bytes). An error names the file.
template <class Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse) {
  const std::string bytes = read_file(path);
  return naming(path.string(), [&] { return parse(std::string_view(bytes)); });
}

/// Writes to a temporary file beside `path`, which takes its place only on commit(). Until then,
/// and after any failure, whatever was at `path` stays whole.
class AtomicFile {
 public:
  explicit AtomicFile(const std::filesystem::path& path);
  ~AtomicFile();
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  void write(std::string_view bytes);
  void commit();

 private:
  void check(bool succeeded) const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

}  // namespace flashgat
