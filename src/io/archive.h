#pragma once

#include <filesystem>
#include <functional>
#include <string_view>
#include <vector>

#include "flashgat/buffer.h"

namespace flashgat {

/// Calls visit(path in the archive, bytes) for each file in a zip archive that `wanted` accepts.
/// Nothing is written to disk.
void read_archive(const std::filesystem::path& path,
                  const std::function<bool(const std::filesystem::path&)>& wanted,
                  const std::function<void(const std::filesystem::path&, std::string_view)>& visit);

struct Member {
  std::filesystem::path name;  ///< Empty unless it lay in an archive.
  Buffer<char> bytes;

  std::string_view view() const { return {bytes.data(), bytes.size()}; }
};

/// The files in a zip or tar archive, or else the file itself, after gzip, bzip2, xz or zstd.
/// It may be a pipe, and "-" is standard input.
std::vector<Member> unpack(const std::filesystem::path& path);
/// The bytes of a file that is at most compressed.
Buffer<char> unpack_one(const std::filesystem::path& path);

}  // namespace flashgat
