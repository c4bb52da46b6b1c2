#include "core/cpu_quota.h"

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>

namespace flashgat {
namespace {

namespace fs = std::filesystem;

// "No limit" is the word max in version 2 and −1 in version 1.
std::optional<int> read_cores(std::istream& quota_text, std::istream& period_text) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(quota_text >> quota) || !(period_text >> period) || quota <= 0 || period <= 0) return {};
  return static_cast<int>((quota + period - 1) / period);
}

fs::path own_group(const fs::path& root) {
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) return line.substr(4);
  }
  return {};
}

}  // namespace

std::optional<int> cpu_quota(const fs::path& root) {
  const fs::path groups = root / "sys/fs/cgroup";
  std::ifstream quota(groups / "cpu/cpu.cfs_quota_us");
  std::ifstream period(groups / "cpu/cpu.cfs_period_us");
  std::optional<int> tightest = read_cores(quota, period);
  for (fs::path group = own_group(root);; group = group.parent_path()) {
    std::ifstream limit(groups / group / "cpu.max");
    if (const auto cores = read_cores(limit, limit)) {
      tightest = std::min(*cores, tightest.value_or(*cores));
    }
    if (!group.has_relative_path()) return tightest;
  }
}

}  // namespace flashgat
