#pragma once

#include <functional>
#include <optional>

#include "io/file.h"

namespace flashgat::cli {

/// A file that appears whole or not at all, or standard output if the path is empty.
class Output {
 public:
  explicit Output(const std::string& path) {
    if (!path.empty()) file_.emplace(path);
  }

  void write(std::string_view text);
  void line(const std::string& text) { write(text + '\n'); }
  /// append(i, text) adds line i to the text, without its line break. Threads share the work.
  void lines(int64_t count, const std::function<void(int64_t, std::string&)>& append);
  void commit() {
    if (file_) file_->commit();
  }

 private:
  std::optional<AtomicFile> file_;
};

}  // namespace flashgat::cli
