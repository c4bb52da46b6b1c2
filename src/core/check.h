#pragma once

#include <fmt/core.h>

#include <utility>

#include "flashgat/error.h"

namespace flashgat {

template <class Failure = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Failure(fmt::format(message, std::forward<Args>(args)...));
}

template <class Failure = Error, class... Args>
void require(bool condition, fmt::format_string<Args...> message, Args&&... args) {
  if (!condition) [[unlikely]] {
    fail<Failure>(message, std::forward<Args>(args)...);
  }
}

}  // namespace flashgat
