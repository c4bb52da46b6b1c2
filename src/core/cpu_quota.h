#pragma once

#include <filesystem>
#include <optional>

namespace flashgat {

/// The cores that this process's cgroup may keep busy, rounded up, if it has a limit.
/// `root` is the folder that holds proc/ and sys/.
std::optional<int> cpu_quota(const std::filesystem::path& root);

}  // namespace flashgat
