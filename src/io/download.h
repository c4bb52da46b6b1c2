#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <string>

namespace flashgat {

struct Download {
  std::string url;
  std::filesystem::path destination;
  std::chrono::seconds patience{30};  ///< For a connection, and for a transfer that has stalled.
  /// Called with the bytes so far and in all (0 if unknown). It may throw to cancel.
  std::function<void(int64_t, int64_t)> on_progress;
};

/// Fetches a data file over HTTP or HTTPS. The destination appears whole or not at all.
void download(const Download& request);

}  // namespace flashgat
