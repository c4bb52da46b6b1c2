// Enumerations as the words that flags, recipes and model files use.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <string>
#include <string_view>

#include "core/check.h"
#include "core/text.h"

namespace flashgat {

/// Specialised for each enumeration as an array of its values' names, in order.
template <class Enum>
inline constexpr bool kNames = false;

template <class Enum>
std::string_view name_of(Enum value) {
  return kNames<Enum>.at(static_cast<size_t>(value));
}

template <class Enum>
std::string all_names(std::string_view separator) {
  return fmt::to_string(fmt::join(kNames<Enum>, separator));
}

/// `what` names the setting in the error.
template <class Enum>
Enum from_name(std::string_view name, std::string_view what) {
  const auto spelled = [](std::string_view word) {
    std::string plain = lower_case(word);
    std::ranges::replace(plain, '_', '-');
    return plain;
  };
  const auto found = std::ranges::find(kNames<Enum>, spelled(name), spelled);
  require<UsageError>(found != kNames<Enum>.end(), "{} must be one of {}, got {}", what,
                      all_names<Enum>(", "), excerpt(name));
  return static_cast<Enum>(found - kNames<Enum>.begin());
}

}  // namespace flashgat
