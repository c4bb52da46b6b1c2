#pragma once

#include <bit>
#include <cstring>
#include <string_view>

#include "core/check.h"

namespace flashgat {

static_assert(std::endian::native == std::endian::little, "files are read as little-endian");

/// Reads binary data from the front, and never past the end.
class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes) : rest_(bytes), size_(bytes.size()) {}

  std::string_view take(uint64_t count) {
    require(count <= rest_.size(), "the file is cut short: it ends after {} bytes", size_);
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number read() {
    Number number;
    std::memcpy(&number, take(sizeof(Number)).data(), sizeof(Number));
    return number;
  }

  /// Bytes that follow their own count.
  template <class Count>
  std::string_view counted() {
    return take(read<Count>());
  }

  std::string_view line() {
    const std::string_view text = take(rest_.find('\n'));
    take(1);
    return text;
  }

  std::string_view rest() const { return rest_; }
  size_t position() const { return size_ - rest_.size(); }

 private:
  std::string_view rest_;
  size_t size_;
};

}  // namespace flashgat
