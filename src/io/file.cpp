#include "io/file.h"

#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <random>
#include <utility>

namespace flashgat {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  require(!error, "cannot read {}: {}", path.string(), error.message());
  require(size <= kMaxFileBytes, "{} has {} bytes, over the limit of {}", path.string(), size,
          kMaxFileBytes);
  std::string bytes(size, '\0');
  const bool read = !std::ifstream(path, std::ios::binary).read(bytes.data(), size).fail();
  require(read, "cannot read {}: {}", path.string(), std::generic_category().message(errno));
  return bytes;
}

AtomicFile::AtomicFile(const fs::path& path) : path_(path) {
  // A rename would replace a link or a device itself, not what it stands for.
  std::error_code error;
  if (fs::exists(path, error)) {
    require(fs::is_regular_file(path), "cannot write {}: it is not a regular file", path.string());
    path_ = fs::canonical(path);
  }
  temporary_ = fmt::format("{}.{:08x}.part", path_.string(), std::random_device()());
  file_ = std::fopen(temporary_.c_str(), "wbx");
  check(file_ != nullptr);
  if (const fs::file_status old = fs::status(path_, error); fs::exists(old)) {
    fs::permissions(temporary_, old.permissions(), error);
  }
}

AtomicFile::~AtomicFile() {
  if (file_ != nullptr) std::fclose(file_);
  std::error_code ignored;
  fs::remove(temporary_, ignored);
}

void AtomicFile::write(std::string_view bytes) {
  check(std::fwrite(bytes.data(), 1, bytes.size(), file_) == bytes.size());
}

void AtomicFile::commit() {
  check(std::fflush(file_) == 0 && fsync(fileno(file_)) == 0);
  check(std::fclose(std::exchange(file_, nullptr)) == 0);
  check(std::rename(temporary_.c_str(), path_.c_str()) == 0);
}

void AtomicFile::check(bool succeeded) const {
  if (succeeded) return;
  fail("cannot write {}: {}", path_.string(), std::generic_category().message(errno));
}

}  // namespace flashgat
