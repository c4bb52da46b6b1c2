// The safetensors format: a count, a JSON header of that length, and the tensors' bytes.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "flashgat/matrix.h"

namespace flashgat {

/// Float32 matrices with text metadata. Someone else owns the tensors' bytes.
struct TensorFile {
  struct Tensor {
    int64_t rows = 0;
    int64_t cols = 0;
    std::string_view bytes;

    /// The values may have no gaps between rows.
    static Tensor of(ConstView<float> values) {
      return {values.rows,
              values.cols,
              {reinterpret_cast<const char*>(values.data), values.size() * sizeof(float)}};
    }
  };

  std::map<std::string, std::string> metadata;
  std::map<std::string, Tensor> tensors;
};

/// The metadata alone, whatever kinds of tensor the file holds.
std::map<std::string, std::string> parse_safetensors_metadata(std::string_view bytes);

TensorFile parse_safetensors(std::string_view bytes);

std::string format_safetensors(const TensorFile& file);

}  // namespace flashgat
