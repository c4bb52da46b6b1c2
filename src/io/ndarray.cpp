#include "io/ndarray.h"

#include <fmt/format.h>

#include <cstring>
#include <filesystem>

#include "core/text.h"
#include "io/byte_reader.h"
#include "io/file.h"

namespace flashgat {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

template <class Stored, class Wanted>
void convert(const NdArray& array, Buffer<Wanted>& out) {
  uint64_t bytes = sizeof(Stored);
  for (const int64_t extent : array.shape) {
    require(extent >= 0 && !__builtin_mul_overflow(bytes, extent, &bytes),
            "an array has the impossible shape ({})", fmt::join(array.shape, ", "));
  }
  require(bytes == array.bytes.size(),
          "an array of shape ({}) needs {} bytes but has {}: the file is damaged or cut short",
          fmt::join(array.shape, ", "), bytes, array.bytes.size());
  if constexpr (std::is_integral_v<Wanted> && !std::is_integral_v<Stored>) {
    fail("expected whole numbers, got an array of type {}", array.type);
  } else {
    out.resize(bytes / sizeof(Stored));
    for (size_t i = 0; i < out.size(); ++i) {
      Stored value;
      std::memcpy(&value, array.bytes.data() + i * sizeof(Stored), sizeof(Stored));
      out[i] = static_cast<Wanted>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
    }
  }
}

template <class Wanted>
void convert_any(const NdArray& array, Buffer<Wanted>& out) {
  const std::string_view type = array.type;
  if (type == "<f4") return convert<float>(array, out);
  if (type == "<f8") return convert<double>(array, out);
  if (type == "|i1") return convert<int8_t>(array, out);
  if (type == "<i2") return convert<int16_t>(array, out);
  if (type == "<i4") return convert<int32_t>(array, out);
  if (type == "<i8") return convert<int64_t>(array, out);
  if (type == "|u1" || type == "|b1") return convert<uint8_t>(array, out);
  if (type == "<u2") return convert<uint16_t>(array, out);
  if (type == "<u4") return convert<uint32_t>(array, out);
  if (type == "<u8") return convert<uint64_t>(array, out);
  fail("arrays of type {} are not supported; save little-endian integers, float32 or float64",
       excerpt(type));
}

// The header is a Python dict, such as {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}.
// Returns what lies between `open` and `close` after the key.
std::string_view header_field(std::string_view header, std::string_view key, char open,
                              char close) {
  const size_t at = header.find(fmt::format("'{}'", key));
  const size_t begin = at == std::string_view::npos ? at : header.find(open, at + key.size() + 2);
  const size_t end = begin == std::string_view::npos ? begin : header.find(close, begin + 1);
  require(end != std::string_view::npos, "the npy header has no {}", key);
  return trim(header.substr(begin + 1, end - begin - 1));
}

}  // namespace

Matrix<float> NdArray::to_matrix() const {
  require(!shape.empty(), "expected a matrix, got a single number");
  Buffer<float> values;
  convert_any(*this, values);
  const int64_t cols = shape.back();
  require(cols > 0 || shape.size() == 1, "an array of shape ({}) has no columns",
          fmt::join(shape, ", "));
  Matrix<float> matrix;
  const MatrixView<float> out = matrix.resize(cols > 0 ? std::ssize(values) / cols : 1, cols);
  if (!column_major) {
    matrix.values().swap(values);
    return matrix;
  }
  for (int64_t at = 0; at < out.size(); ++at) {
    int64_t position = 0;  // the same index, with the last axis moving fastest
    int64_t rest = at;
    for (const int64_t extent : shape) {
      position = position * extent + rest % extent;
      rest /= extent;
    }
    out.data[position] = values[at];
  }
  return matrix;
}

Buffer<int64_t> NdArray::to_integers() const {
  require(shape.size() == 1, "expected a list, got an array with {} axes", shape.size());
  Buffer<int64_t> values;
  convert_any(*this, values);
  return values;
}

Buffer<double> NdArray::to_numbers() const {
  Buffer<double> values;
  convert_any(*this, values);
  return values;
}

std::vector<std::string> NdArray::to_texts() const {
  const int64_t length =
      type.starts_with("<U") ? parse_number<int32_t>(type.substr(2)).value_or(0) : 0;
  require(length > 0 && shape.size() == 1, "expected a list of Unicode text, got the type {}",
          excerpt(type));
  const Buffer<double> codes = NdArray{"<u4", {shape[0], length}, false, bytes}.to_numbers();
  std::vector<std::string> texts;
  for (auto first = codes.begin(); first != codes.end(); first += length) {
    const std::u32string text(first, std::find(first, first + length, 0));
    try {
      texts.push_back(std::filesystem::path(text).string());  // the standard's way to UTF-8
    } catch (const std::system_error&) {
      fail("a text is not valid Unicode");
    }
  }
  return texts;
}

bool is_npy(std::string_view bytes) { return bytes.starts_with(kMagic); }

NdArray parse_npy(std::string_view bytes) {
  require(is_npy(bytes), "not a NumPy .npy file: it starts with {}", excerpt(bytes.substr(0, 16)));
  ByteReader reader(bytes);
  reader.take(kMagic.size());
  const bool short_header = reader.take(2)[0] == 1;
  const std::string_view header =
      short_header ? reader.counted<uint16_t>() : reader.counted<uint32_t>();

  NdArray array = {.type = std::string(header_field(header, "descr", '\'', '\'')),
                   .column_major = header_field(header, "fortran_order", ':', ',') == "True",
                   .bytes = reader.rest()};
  for (std::string_view extent : split(header_field(header, "shape", '(', ')'), ',')) {
    if (extent.ends_with('L')) extent.remove_suffix(1);  // Python 2's long
    if (extent.empty()) continue;
    const std::optional<int64_t> number = parse_number<int64_t>(extent);
    require(number.has_value(), "the npy header's shape holds {}", excerpt(extent));
    array.shape.push_back(*number);
  }
  return array;
}

void write_npy(const std::filesystem::path& path, const Matrix<float>& values) {
  // Version 1.0, with a header of 118 bytes, which puts the numbers at a multiple of 64.
  AtomicFile file(path);
  file.write({"\x93NUMPY\x01\x00\x76\x00", 10});
  file.write(fmt::format(
      "{:<117}\n", fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}, {}), }}",
                               values.rows(), values.cols())));
  file.write(
      {reinterpret_cast<const char*>(values.row(0)), values.values().size() * sizeof(float)});
  file.commit();
}

}  // namespace flashgat
