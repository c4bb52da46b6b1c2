#pragma once

#include <stdexcept>

namespace flashgat {

/// Bad data or a failed run. The message is one line, fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option that is unknown, out of range or at odds with another.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace flashgat
