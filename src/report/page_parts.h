// The parts of the JSON that the page's script reads.
#pragma once

#include <nlohmann/json.hpp>

#include "flashgat/explain.h"

namespace flashgat {

struct PageSource {
  const ModelSpec& spec;
  const Dataset& dataset;
  const Predictor& predictor;  ///< It has seen nothing that is held out.
};

/// A confusion matrix, true and predicted numbers, or the spread of links' scores. Null without
/// test examples.
nlohmann::json test_outcomes(const PageSource& source);

/// Sets "examples", "entropy", "axes" and "sample". `first` are the examples that it must have.
void add_explorer(const PageSource& source, std::span<const int32_t> first, nlohmann::json& page);

/// Users' text, cut short so that no name can fill the page.
inline std::string shortened(std::string_view text, size_t bytes = 300) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && (text[bytes] & 0xC0) == 0x80) --bytes;  // within a character of UTF-8
  return std::string(text.substr(0, bytes)) + "…";
}

/// So that it takes few digits in JSON.
inline double rounded(double value, int digits = 4) {
  if (value == 0 || !std::isfinite(value)) return value;
  const double scale = std::pow(10, digits - 1 - std::floor(std::log10(std::abs(value))));
  return std::round(value * scale) / scale;
}

/// Fit to stand inside a script element.
std::string script_text(const nlohmann::json& value);

}  // namespace flashgat
