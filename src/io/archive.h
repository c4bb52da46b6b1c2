#pragma once

#include <filesystem>
#include <functional>
#include <string_view>

namespace flashgat {

/// Calls visit(path in the archive, bytes) for each file in a zip archive that `wanted` accepts.
/// Nothing is written to disk.
void read_archive(const std::filesystem::path& path,
                  const std::function<bool(const std::filesystem::path&)>& wanted,
                  const std::function<void(const std::filesystem::path&, std::string_view)>& visit);

}  // namespace flashgat
