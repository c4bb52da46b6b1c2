#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "flashgat/matrix.h"

namespace flashgat {

/// A NumPy array as files hold it, whose bytes someone else owns. Conversions check that the
/// type, the shape and the bytes agree.
struct NdArray {
  std::string type;  ///< As NumPy spells it, such as "<f4".
  std::vector<int64_t> shape;
  bool column_major = false;
  std::string_view bytes;

  /// The last axis becomes the columns, and the others together the rows.
  Matrix<float> to_matrix() const;
  Buffer<int64_t> to_integers() const;
  /// Every element, as they lie.
  Buffer<double> to_numbers() const;
  /// From a list of Unicode strings.
  std::vector<std::string> to_texts() const;
};

bool is_npy(std::string_view bytes);

/// The contents of an .npy file.
NdArray parse_npy(std::string_view bytes);

/// If it fails, any old file at `path` stays whole.
void write_npy(const std::filesystem::path& path, const Matrix<float>& values);

}  // namespace flashgat
