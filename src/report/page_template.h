#pragma once

#include <string_view>

namespace flashgat {

/// The files of page/ as one, which the build makes.
std::string_view page_template();

}  // namespace flashgat
