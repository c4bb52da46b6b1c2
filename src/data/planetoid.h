// The citation graphs in the layout of Yang, Cohen and Salakhutdinov (2016): eight files named
// ind.NAME.PART.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "flashgat/dataset.h"

namespace flashgat {

std::vector<std::string> planetoid_files(std::string_view name);

/// The NAME in a file name of that form, or nothing.
std::string planetoid_name(std::string_view file_name);

Dataset read_planetoid(const std::filesystem::path& folder, std::string_view name);

}  // namespace flashgat
