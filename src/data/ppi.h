// The protein–protein interaction graphs in the layout that DGL and PyG download: for each of
// train, valid and test, the files _graph.json, _feats.npy, _labels.npy and _graph_id.npy.
#pragma once

#include <filesystem>

#include "flashgat/dataset.h"

namespace flashgat {

bool is_ppi_file(const std::filesystem::path& file);

/// `path` is the zip archive or a folder of its members.
Dataset read_ppi(const std::filesystem::path& path);

}  // namespace flashgat
