#include "io/pickled_data.h"

#include <limits>

#include "core/check.h"
#include "core/csr.h"
#include "io/ndarray.h"
#include "io/pickle.h"

namespace flashgat {
namespace {

using Kind = PickleValue::Kind;

const PickleValue& as(const PickleValue* value, Kind kind, std::string_view what) {
  require(value != nullptr && value->kind == kind, "expected the pickle to hold {}", what);
  return *value;
}

const PickleValue* item(const PickleValue* holder, size_t index) {
  return holder != nullptr && index < holder->items.size() ? holder->items[index] : nullptr;
}

const PickleValue* entry(const PickleValue& dict, std::string_view key) {
  for (size_t i = 0; i < dict.items.size(); i += 2) {
    if (dict.items[i]->text == key) return dict.items[i + 1];
  }
  return nullptr;
}

std::vector<int64_t> integers(const PickleValue* sequence, std::string_view what) {
  std::vector<int64_t> numbers;
  for (const PickleValue* number : as(sequence, Kind::sequence, what).items) {
    numbers.push_back(as(number, Kind::integer, what).integer);
  }
  return numbers;
}

// Each byte was written as the character of that number, in UTF-8.
std::string latin1_bytes(std::string_view utf8) {
  std::string bytes;
  bytes.reserve(utf8.size());
  for (size_t i = 0; i < utf8.size(); ++i) {
    const auto lead = static_cast<uint8_t>(utf8[i]);
    if (lead < 0x80) {
      bytes.push_back(utf8[i]);
      continue;
    }
    require((lead == 0xC2 || lead == 0xC3) && ++i < utf8.size(), "an array's bytes are damaged");
    bytes.push_back(static_cast<char>(lead << 6 | (utf8[i] & 0x3F)));
  }
  return bytes;
}

// `decoded` holds the array's bytes if the pickle does not hold them as they are.
NdArray to_array(const PickleValue* value, std::string& decoded) {
  constexpr std::string_view kWhat = "a NumPy array of numbers";
  const bool from_buffer = value != nullptr && value->kind == Kind::array_from_buffer;
  // (bytes, dtype, shape, order), or the state (version, shape, dtype, is Fortran, bytes).
  const PickleValue* parts = from_buffer ? value : as(value, Kind::array, kWhat).state;
  const PickleValue& dtype = as(item(parts, from_buffer ? 1 : 2), Kind::dtype, kWhat);
  const PickleValue* data = item(parts, from_buffer ? 0 : 4);

  NdArray array;
  array.type = as(item(dtype.state, 1), Kind::text, kWhat).text;
  array.type += as(item(&dtype, 0), Kind::text, kWhat).text;
  array.shape = integers(item(parts, from_buffer ? 2 : 1), kWhat);
  array.column_major = from_buffer ? as(item(parts, 3), Kind::text, kWhat).text == "F"
                                   : as(item(parts, 3), Kind::integer, kWhat).integer != 0;
  if (data != nullptr && data->kind == Kind::latin1_bytes) {
    array.bytes = decoded = latin1_bytes(as(item(data, 0), Kind::text, kWhat).text);
  } else {
    array.bytes = as(data, Kind::text, kWhat).text;
  }
  return array;
}

}  // namespace

Matrix<float> unpickle_matrix(std::string_view bytes) {
  std::string decoded;
  return to_array(&Pickle(bytes).root(), decoded).to_matrix();
}

Csr<float> unpickle_csr(std::string_view bytes) {
  constexpr std::string_view kWhat = "a SciPy CSR matrix";
  const Pickle pickle(bytes);
  const PickleValue& fields =
      as(as(&pickle.root(), Kind::csr_matrix, kWhat).state, Kind::dict, kWhat);
  const std::vector<int64_t> shape = integers(entry(fields, "_shape"), kWhat);
  require(shape.size() == 2, "expected the pickle to hold {} with two axes", kWhat);

  std::string decoded;
  Csr<float> csr;
  csr.cols = shape[1];
  csr.offsets = to_array(entry(fields, "indptr"), decoded).to_integers();
  csr.values = std::move(to_array(entry(fields, "data"), decoded).to_matrix().values());
  for (const int64_t index : to_array(entry(fields, "indices"), decoded).to_integers()) {
    // An index that does not fit stays out of range, for check_csr to report.
    csr.indices.push_back(
        static_cast<int32_t>(std::clamp<int64_t>(index, -1, std::numeric_limits<int32_t>::max())));
  }
  require(csr.rows() == shape[0], "a CSR matrix claims {} rows but has {}", shape[0], csr.rows());
  check_csr(csr);
  return csr;
}

IntegerLists unpickle_integer_lists(std::string_view bytes) {
  constexpr std::string_view kWhat = "a dict of lists of node numbers";
  const Pickle pickle(bytes);
  const std::vector<PickleValue*>& items = as(&pickle.root(), Kind::dict, kWhat).items;
  IntegerLists lists = {.keys = std::ssize(items) / 2};
  for (size_t i = 0; i < items.size(); i += 2) {
    const int64_t key = as(items[i], Kind::integer, kWhat).integer;
    for (const int64_t element : integers(items[i + 1], kWhat))
      lists.pairs.emplace_back(key, element);
    // Many keys could share one long list, and so grow with the square of the file's size.
    require(lists.pairs.size() <= bytes.size(), "the pickle's lists are longer than the file");
  }
  return lists;
}

}  // namespace flashgat
